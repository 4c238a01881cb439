/* The structures that instrumented code, the runtime's C part and its Rust part all touch.
   The Rust declarations are generated from this file. */
#ifndef UCSAN_ABI_H
#define UCSAN_ABI_H

#include <stdint.h>

/* Scalars past these counts lose their shadows in a call. */
#define UCSAN_ARGUMENTS 64
#define UCSAN_RESULTS 32

/* Fills the integer registers that a variadic call left unused, where `va_arg` would find them. The
   lowest bit is set if the call had no variadic argument at all. Wrappers of `open` and `ioctl`
   read one in any case and only pass it on, so then only the C library's reading is an error. */
#define UCSAN_ABSENT 0xda3c96e1d2b4870eull

/* One scalar on its way into or out of a function. */
struct ucsan_slot {
    uint64_t value[2]; /* written only for exploration, and for arguments passed as a copy */
    uint64_t provenance;
    uint32_t label;
};

/* Thread-local with the checkers alone; a plain global for exploration. */
struct ucsan_thread {
    /* `arguments` are meant for this function. Any other was called by native code. */
    const void *callee;
    /* `results` come from this function. */
    const void *returner;
    /* Of the call being made: see `Signature`. With the checkers alone, only variadic calls set it. */
    const uint64_t *signature;
    /* With the checkers alone: the site of the last call that may have left the unit.
       For exploration: that of the entry's `return` statement, if it has several. */
    uint64_t site;
    /* Calls in progress, and a number that grows with each input-dependent decision. Exploration only. */
    uint64_t depth;
    uint64_t decisions;
    /* How many locals have objects, and the slot of the newest. */
    uint64_t locals;
    uint32_t newest_local;
    /* The label that the last slow load found. */
    uint32_t loaded;
    struct ucsan_slot arguments[UCSAN_ARGUMENTS];
    struct ucsan_slot results[UCSAN_RESULTS];
};

/* What an access is compared with. The low half of a provenance is the offset of its
   entry in the table of these. */
struct ucsan_bounds {
    uint64_t provenance; /* of the object that lives here now */
    uint64_t low, high;
    uint32_t label; /* that the address must have; a constant offset leaves a label as it is */
    uint32_t unused;
};

/* With the checkers alone: the same in the form that an inline check reads, in a table of its own.
   One comparison tests both ends and the lifetime. An access of n bytes passes if

       address + provenance - key < places for n bytes        (unsigned, wrapping)

   For the object's own provenance the left side is the offset in it, and a dead object has no places.
   Each other generation of the same slot moves the offset by another multiple of 4 GiB. So at most one
   in 2^31 leads an address into an object smaller than that, and none of the last 2^14 does. */
struct ucsan_places {
    uint64_t key;
    uint64_t for_1, for_4, for_8; /* how many offsets an access of that many bytes may have */
};

/* Counts one loop's input-dependent iterations. Lives in the loop's frame. */
struct ucsan_loop {
    uint64_t decisions; /* `ucsan_thread.decisions` when the loop was entered */
    uint32_t count;
    uint32_t counted; /* cleared at the start of each iteration */
};

struct ucsan_case {
    uint64_t value[2];
    uint64_t target; /* the cases of a switch are sorted by this, which counts from 0 */
};

struct ucsan_function {
    const void *address;
    /* Calls a function of this type with `arguments`, and stores its result's value in `results`. */
    void (*thunk)(const void *function);
    /* A hash of its type in the IR, which tells the kinds and widths of its parameters and result. */
    uint64_t type_hash;
};

/* With the checkers alone, a site is the address of one of these. */
struct ucsan_site {
    uint32_t file, function, variable; /* strings, by their distance from this structure */
    uint32_t line, column;             /* 0 if unknown */
};

#define UCSAN_GLOBAL_DEFINED 1
#define UCSAN_GLOBAL_CONSTANT 2

struct ucsan_global {
    const void *address;
    uint64_t size;
    uint64_t site; /* with the checkers alone, a site that describes it */
    uint64_t flags;
};

/* A pointer in an initialiser. `global` and `target` are indices in the unit's globals. */
struct ucsan_pointer {
    uint64_t offset;
    uint32_t global, target; /* a target past the end is a function */
};

struct ucsan_unit {
    struct ucsan_unit *next;
    uint64_t id;
    const struct ucsan_function *functions;
    const struct ucsan_global *globals;
    uint64_t *provenances; /* one for each global, filled in at start-up */
    const struct ucsan_pointer *pointers;
    const struct ucsan_function *constructors; /* exploration runs them before each run */
    uint32_t function_count, global_count, pointer_count, constructor_count;
};

/* A memory error, as the runtime hands it to a report. */
struct ucsan_fault {
    uint64_t address, length;
    int64_t offset; /* of `address` in the object */
    uint64_t size;
    int64_t field_offset;
    uint64_t field_size; /* 0 if the pointer was not confined to a field */
    uint64_t created, ended; /* sites; 0 if unknown */
    uint32_t input; /* for an input object, its index in the trace */
    uint8_t access; /* `Access`; 0 if this is no memory error */
    uint8_t storage; /* `Storage`; 0 if the object is unknown */
};

#endif
