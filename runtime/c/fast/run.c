/* One run: its arguments, the call, and each way in which the program can end it. */
#include "server.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ABORT = 171, MAX_ALLOCATION = 64 << 20 };

void *__libc_malloc(size_t);
void __libc_free(void *);

volatile bool __ucsan_running;
static void *way_back[5];
static struct ucsan_fast_result *result;

/* The heap block of each argument that has one. */
static struct block {
    address_t address;
    provenance_t provenance;
    size_t size;
} blocks[UCSAN_ARGUMENTS];
static uint32_t argument_count;

void __ucsan_end_run(uint32_t ending, uint32_t code, uint64_t place) {
    if (!__ucsan_running && !SHARED->is_ready)
        __ucsan_give_up("a constructor or `LLVMFuzzerInitialize` crashes, exits or calls a function that no source "
                        "defines; name all sources, or use `--engine concolic`");
    if (!__ucsan_running) leave(1);
    __ucsan_running = false;
    result->ending = ending;
    result->code = code;
    result->place = place;
    __builtin_longjmp(way_back, 1);
}

static struct block new_block(const struct ucsan_fast_argument *argument) {
    void *block = __libc_malloc(argument->length);
    if (!block) __ucsan_end_run(UCSAN_FAST_OUT_OF_MEMORY, 0, 0);
    memcpy(block, SHARED->bytes + argument->value, argument->length);
    return (struct block){(address_t)block, __ucsan_heap_begin(0, (address_t)block, argument->length, 1), argument->length};
}

static __attribute__((noinline)) void call(const struct ucsan_fast_entry *entry, const struct ucsan_fast_request *request) {
    const struct ucsan_fast_argument *argument = SHARED->arguments + request->first_argument;
    for (uint32_t i = 0; i < least(request->argument_count, UCSAN_ARGUMENTS); i++, argument++) {
        struct block passed = {.address = argument->value};
        blocks[i] = (struct block){0};
        argument_count = i + 1;
        if (argument->kind == UCSAN_FAST_BUFFER) passed = blocks[i] = new_block(argument);
        if (argument->kind == UCSAN_FAST_END) {
            passed = blocks[argument->value % UCSAN_ARGUMENTS];
            passed.address += passed.size;
        }
        __ucsan_thread.arguments[i] = (struct ucsan_slot){.value = {passed.address}, .provenance = passed.provenance};
    }
    __ucsan_thread.callee = entry->address;
    entry->thunk(entry->address);
}

void __ucsan_run(const struct ucsan_fast_entry *entry, const struct ucsan_fast_request *request, struct ucsan_fast_result *to) {
    result = to;
    argument_count = 0;
    if (__builtin_setjmp(way_back)) return;
    __ucsan_ticks = 0;
    __ucsan_running = true;
    call(entry, request);
    __ucsan_running = false;
    result->ending = UCSAN_FAST_RETURNED;
}

void __ucsan_clean_up(void) {
    if (__ucsan_thread.locals) __ucsan_leave(0, 0);
    for (const struct block *block = blocks; block < blocks + argument_count; block++) {
        /* The entry may have freed it. */
        if (!block->address || __ucsan_native_result(block->address) != block->provenance) continue;
        __ucsan_heap_end(0, block->address, block->provenance);
        __libc_free((void *)block->address);
    }
}

void __ucsan_allocated(site_t site, void *block, size_t size) {
    if (!__ucsan_running || (block && size <= MAX_ALLOCATION)) return;
    __libc_free(block);
    /* Only leaks can make a small allocation fail, so that has no place to be known by. */
    __ucsan_end_run(UCSAN_FAST_OUT_OF_MEMORY, 0, size > MAX_ALLOCATION ? site + 1 : 0);
}

_Noreturn void __ucsan_report(uint8_t code, const char *kind, size_t kind_length, site_t site, const struct ucsan_fault *fault) {
    (void)kind, (void)kind_length, (void)fault;
    __ucsan_hold_lock(0);
    __ucsan_end_run(UCSAN_FAST_FAULT, code, site);
}

static _Noreturn void aborts(void) { __ucsan_end_run(UCSAN_FAST_FAULT, ABORT, __ucsan_thread.site); }

_Noreturn void __ucsan_undefined_function(void) { __ucsan_end_run(UCSAN_FAST_EXITED, 0, 0); }

REPLACEABLE void abort(void) { aborts(); }

REPLACEABLE _Noreturn void __assert_fail(const char *test, const char *file, unsigned line, const char *function) {
    (void)test, (void)file, (void)line, (void)function;
    aborts();
}

#define ENDS_THE_RUN(name) \
    REPLACEABLE void name(int status) { __ucsan_end_run(UCSAN_FAST_EXITED, status, 0); }

ENDS_THE_RUN(exit)
ENDS_THE_RUN(_exit)
ENDS_THE_RUN(_Exit)
ENDS_THE_RUN(quick_exit)

REPLACEABLE int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    (void)thread, (void)attributes, (void)body, (void)argument;
    __ucsan_end_run(UCSAN_FAST_EXITED, 0, 0);
}

/* The functions of `ucsan.h` that mean something without a solver. */
REPLACEABLE void assume_cond(uint8_t condition, uint64_t id) {
    (void)id;
    if (!condition) __ucsan_end_run(UCSAN_FAST_EXITED, 0, 0);
}

REPLACEABLE void assert_cond(uint8_t condition, uint64_t id) {
    (void)id;
    if (!condition) aborts();
}
