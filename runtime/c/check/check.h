/* What the C files of the runtime for whole programs share. */
#ifndef UCSAN_CHECK_H
#define UCSAN_CHECK_H

#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <stddef.h>

#include "hooks.h"

#define HIDDEN __attribute__((visibility("hidden")))
/* The program's own definition of the same name wins. */
#define REPLACEABLE __attribute__((weak))

enum access { READ = 1, WRITE, FREE };
enum storage { HEAP = 1, STACK, GLOBAL, REGION = 5 };
enum family { MALLOC = 1 };
enum { LEAK = 157, SET_UP_FAILED = 2 };

extern __thread struct ucsan_thread __ucsan_thread __attribute__((tls_model("initial-exec")));

/* From the Rust part. */
provenance_t __ucsan_provenance_at(const void *address);
void __ucsan_set_provenance(const void *address, provenance_t);
void __ucsan_use_range(site_t, const void *address, uint64_t length);
void __ucsan_use_output(site_t, address_t, uint64_t length);
provenance_t __ucsan_library_table(const void *address, uint64_t size);
uint64_t __ucsan_heap_size(site_t, const void *address, provenance_t);
provenance_t __ucsan_heap_resize(site_t, const void *address, provenance_t, uint64_t size);
/* Describes the first live heap block from `*slot` on and moves past it; 0 if there is none. */
uint32_t __ucsan_next_block(uint32_t *slot, struct ucsan_fault *block);
void __ucsan_hold_lock(uint32_t held);

/* In the fast tier: ends the run if an allocation has failed, or is too large. */
HIDDEN void __ucsan_allocated(site_t, void *block, size_t size);

HIDDEN void __ucsan_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
HIDDEN void __ucsan_print_site(const char *event, site_t);
HIDDEN void __ucsan_print_stack(void);

/* One call of a function that the runtime stands in for. */
struct call {
    const void *function;
    site_t site;
    int instrumented; /* the caller is, so the slots are meant for this call */
    provenance_t arguments[4], result;
};

static inline struct call begin_call(const void *function) {
    struct ucsan_thread *thread = &__ucsan_thread;
    struct call call = {.function = function, .site = thread->site, .instrumented = thread->callee == function};
    if (call.instrumented) {
        thread->callee = NULL;
        for (int i = 0; i < 4; i++) call.arguments[i] = thread->arguments[i].provenance;
    }
    return call;
}

static inline void end_call(const struct call *call) {
    __ucsan_thread.returner = call->function;
    __ucsan_thread.results[0].provenance = call->result;
    __ucsan_thread.results[0].label = 0;
}

/* Declares `call`, and returns its result's shadows at the end of the block. */
#define ENTER(function) struct call call __attribute__((cleanup(end_call))) = begin_call(function)

/* Instrumented code calls `__ucsan_libc_NAME` in place of each function that is wrapped like this.
   The last argument is the body, which sees `call`. */
#define WRAP(type, name, parameters, ...)                                                                    \
    REPLACEABLE type __ucsan_libc_##name parameters {                                                        \
        ENTER(__ucsan_libc_##name);                                                                          \
        __VA_ARGS__                                                                                          \
    }

/* A pointer that a wrapper was given. */
struct pointer {
    site_t site;
    address_t address;
    provenance_t provenance;
};

#define ARGUMENT(index, value) ((struct pointer){call.site, (address_t)(value), call.arguments[index]})

static inline size_t room(struct pointer p) { return __ucsan_room(p.address, p.provenance); }

static inline struct pointer past(struct pointer p, size_t bytes) {
    p.address += bytes;
    return p;
}

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* A product that is too large is out of every object's bounds. */
static inline size_t times(size_t a, size_t b) { return __builtin_mul_overflow(a, b, &a) ? SIZE_MAX : a; }

static inline void reads(struct pointer p, size_t length) {
    __ucsan_check(p.site, p.address, p.provenance, length, READ);
}

static inline void may_write(struct pointer p, size_t length) {
    __ucsan_check(p.site, p.address, p.provenance, length, WRITE);
}

static inline void wrote(struct pointer p, size_t length) { __ucsan_set_initialised(p.address, length, 1); }

static inline void writes(struct pointer p, size_t length) {
    may_write(p, length);
    wrote(p, length);
}

/* Checks a string of at most `limit` characters of `width` bytes, and returns its length. */
HIDDEN size_t __ucsan_text(struct pointer, size_t limit, size_t width);

static inline size_t string(struct pointer p) { return __ucsan_text(p, SIZE_MAX, 1); }

/* Returns a pointer into the object of an argument, or null. */
static inline void *within(struct call *call, int argument, const void *result) {
    call->result = result ? call->arguments[argument] : 0;
    return (void *)result;
}

/* Returns a block that the C library has allocated, or null. */
static inline void *allocated(struct call *call, void *block) {
    call->result = __ucsan_native_result((address_t)block);
    return block;
}

#endif
