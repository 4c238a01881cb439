/* What the C files of the fast tier's runtime share. */
#ifndef UCSAN_FAST_SERVER_H
#define UCSAN_FAST_SERVER_H

#include "../check/check.h"

#include <stdbool.h>
#include <sys/syscall.h>

#include "fast.h"

#define SHARED ((struct ucsan_fast_shared *)(74ull << 40))
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { STACK_SIZE = 8 << 20, STACK_GUARD = 1 << 20 };

/* Makes a system call with the key that the filter asks for. The program may define its own `read`
   or `write`, so the server does not use the C library's. The key must not stay in its register,
   where a later call of the program's would pass it on. */
static inline long keyed_call(long number, long a, long b, long c, long d) {
    register long fourth __asm__("r10") = d;
    long result;
    __asm__ volatile("xor %%r8d, %%r8d; movabs %[key], %%r9; syscall; xor %%r9d, %%r9d"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(fourth), [key] "i"(UCSAN_FAST_KEY)
                     : "rcx", "r8", "r9", "r11", "memory", "cc");
    return result;
}

static inline _Noreturn void leave(int status) {
    for (;;) keyed_call(SYS_exit_group, status, 0, 0, 0);
}

/* An index below 2 to the power of `bits`. */
static inline uint32_t scatter(uint64_t value, int bits) { return value * 0x9e3779b97f4a7c15u >> (64 - bits); }

#pragma GCC visibility push(hidden)

/* start.c */
/* The lowest address of the stack that the program runs on. */
extern char *__ucsan_stack;
_Noreturn void __ucsan_give_up(const char *why);
/* Maps zeros that a forked process shares. */
void *__ucsan_map_across_forks(size_t length);

/* server.c */
_Noreturn void __ucsan_serve(const struct ucsan_fast_entry *);

/* run.c */
extern volatile bool __ucsan_running;
/* Calls the entry, and fills in how that ended. */
void __ucsan_run(const struct ucsan_fast_entry *, const struct ucsan_fast_request *, struct ucsan_fast_result *);
/* Frees the run's buffers, and the locals of the frames that it never left. */
void __ucsan_clean_up(void);
_Noreturn void __ucsan_end_run(uint32_t ending, uint32_t code, uint64_t place);

/* limits.c */
void __ucsan_catch_signals(void);
/* Each forked process calls this first. */
void __ucsan_start_limits(void);
/* Limits each run from now on to this time, until it is called with 0. */
void __ucsan_limit_time(uint32_t microseconds);
extern volatile uint32_t __ucsan_ticks;
bool __ucsan_has_leaked(void);

/* features.c */
struct features {
    const uint32_t *list;
    uint32_t count;
    /* How many have no owner, and how many have the request's. */
    uint32_t unknown, owned;
};
size_t __ucsan_counter_count(void);
/* Turns the counters into features, and clears them. */
struct features __ucsan_take_features(uint32_t owner);
void __ucsan_clear_counters(void);

/* comparisons.c */
void __ucsan_start_comparisons(void);
/* Moves what the run has logged to the shared memory. */
void __ucsan_ship_comparisons(void);

#pragma GCC visibility pop

#endif
