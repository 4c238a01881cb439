/* What the fast tier's runtime exchanges with the pass and the explorer.
   The Rust declarations are generated from this file. */
#ifndef UCSAN_FAST_H
#define UCSAN_FAST_H

#include <stdint.h>

#define UCSAN_FAST_RUNS 1024
#define UCSAN_FAST_ARGUMENTS 8192
#define UCSAN_FAST_BYTES (4 << 20)
#define UCSAN_FAST_COMPARISONS 2048
#define UCSAN_FAST_OPERAND 32
#define UCSAN_FAST_FILTER 4096
/* A feature is a counter's index times this, plus the bucket that its count falls in. */
#define UCSAN_FAST_BUCKETS 8
/* The first counters belong to no edge. Each says that the stack reached a greater depth. */
#define UCSAN_FAST_DEPTHS 16
#define UCSAN_FAST_COUNTERS (1 << 20)
/* The value of both guards, unless a run has written over the shared memory. */
#define UCSAN_FAST_GUARD 0x7473616620637500
/* The server's filter allows some calls only with this as their sixth argument. */
#define UCSAN_FAST_KEY 0x79656b206e616373

/* A function that runs can start at. Each unit has an array of these in the section `ucsan_entries`. */
struct ucsan_fast_entry {
    uint64_t key;
    const void *address;
    void (*thunk)(const void *function);
};

#define UCSAN_FAST_NUMBER 0 /* `value` */
#define UCSAN_FAST_BUFFER 1 /* a new heap block that holds the `length` bytes at `value` in `bytes` */
#define UCSAN_FAST_END 2    /* the end of the block of the earlier argument number `value` */

struct ucsan_fast_argument {
    uint64_t value;
    uint32_t length, kind;
};

struct ucsan_fast_request {
    uint32_t first_argument, argument_count;
    /* A run that has `owned` features of this owner is news, since it can replace it. 0 for none. */
    uint32_t owner, owned;
};

#define UCSAN_FAST_RETURNED 1
#define UCSAN_FAST_EXITED 2 /* it called `exit`, or a function that nothing defines */
#define UCSAN_FAST_FAULT 3
#define UCSAN_FAST_STACK_EXHAUSTED 4
#define UCSAN_FAST_CUT_OFF 5
#define UCSAN_FAST_OUT_OF_MEMORY 6
#define UCSAN_FAST_LOST 7 /* its process ended without a word */

struct ucsan_fast_result {
    uint64_t nanoseconds;
    /* Of a fault: an address that is the same whenever that fault happens. */
    uint64_t place;
    /* All its features in `news`, if it has news; else none. */
    uint32_t first_feature, feature_count;
    uint32_t ending, code;
};

struct ucsan_fast_feature {
    /* The explorer's number for the input that it keeps for this feature; 0 while there is none. */
    uint32_t owner;
    uint32_t runs;
};

#define UCSAN_FAST_CONSTANT 1 /* the first operand is */
#define UCSAN_FAST_ORDERED 2  /* it asks which is less */
#define UCSAN_FAST_TEXT 4     /* the operands are bytes; otherwise they are sign-extended 64-bit numbers */
#define UCSAN_FAST_OPEN 8     /* it has had only one outcome in all runs so far */

struct ucsan_fast_comparison {
    uint8_t operands[2][UCSAN_FAST_OPERAND];
    uint8_t lengths[2];
    uint8_t flags;
};

struct ucsan_fast_shared {
    uint64_t first_guard;
    /* The server reads these once, when it starts. */
    uint64_t entry;
    uint64_t filter[UCSAN_FAST_FILTER];
    uint32_t filter_length;
    /* The explorer sets `count` and clears `done`; the server counts the runs that it has made. */
    uint32_t count, done;
    uint32_t limit_microseconds;
    /* Set once the program has been initialised. */
    uint32_t is_ready;
    /* Of the batch's last run, in the executable that logs comparisons. */
    uint32_t comparison_count;
    struct ucsan_fast_request requests[UCSAN_FAST_RUNS];
    struct ucsan_fast_result results[UCSAN_FAST_RUNS];
    struct ucsan_fast_argument arguments[UCSAN_FAST_ARGUMENTS];
    struct ucsan_fast_comparison comparisons[UCSAN_FAST_COMPARISONS];
    uint8_t bytes[UCSAN_FAST_BYTES];
    uint32_t news[2 * UCSAN_FAST_COUNTERS];
    struct ucsan_fast_feature features[UCSAN_FAST_COUNTERS * UCSAN_FAST_BUCKETS];
    uint64_t last_guard;
};

#endif
