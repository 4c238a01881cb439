/* Confines the process before any of the program's code runs, and initialises the program once. */
#include "server.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { SOCKET = 200, SHARED_FILE = 201 };

__thread struct ucsan_thread __ucsan_thread;
char *__ucsan_stack;
static const struct ucsan_fast_entry *entry;

extern const struct ucsan_fast_entry __start_ucsan_entries[] __attribute__((weak));
extern const struct ucsan_fast_entry __stop_ucsan_entries[] __attribute__((weak));
int LLVMFuzzerInitialize(int *count, char ***arguments) __attribute__((weak));

/* The explorer shows the text that follows the mark. */
void __ucsan_give_up(const char *why) {
    char text[256];
    int length = snprintf(text, sizeof text, "\001ucsan failed %s\n", why);
    if (keyed_call(SYS_write, SOCKET, (long)text, length, 0) < 0) fprintf(stderr, "%s\n", why);
    leave(70);
}

static void *map(uint64_t address, size_t length, int flags) {
    void *start = mmap((void *)address, length, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        __ucsan_give_up("cannot reserve address space; lift `ulimit -v`, and do not set vm.overcommit_memory to 2");
    madvise(start, length, MADV_NOHUGEPAGE);
    madvise(start, length, MADV_DONTDUMP);
    return start;
}

void __ucsan_reserve(uint64_t address, uint64_t length) { map(address, length, MAP_PRIVATE | MAP_FIXED_NOREPLACE); }

void *__ucsan_map_across_forks(size_t length) { return map(0, length, MAP_SHARED); }

static void confine(void) {
    struct sock_fprog filter = {.len = SHARED->filter_length, .filter = (struct sock_filter *)SHARED->filter};
    if (filter.len && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        __ucsan_give_up("the kernel refuses confinement; run on one that has seccomp, or use --no-confine");
}

static void before_constructors(void) {
    if (mmap(SHARED, sizeof *SHARED, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, SHARED_FILE, 0) != SHARED)
        __ucsan_give_up("this program is for `cargo ucsan run`, and cannot run by itself");
    keyed_call(SYS_close, SHARED_FILE, 0, 0, 0);
    for (entry = __start_ucsan_entries; entry < __stop_ucsan_entries && entry->key != SHARED->entry;) entry++;
    if (entry == __stop_ucsan_entries)
        __ucsan_give_up("optimisation leaves nothing of the entry to call; use `--engine concolic`");
    if (__ucsan_counter_count() > UCSAN_FAST_COUNTERS)
        __ucsan_give_up("the program has too many branches to fuzz; name fewer sources, or use `--engine concolic`");
    char *guard = map(0, STACK_GUARD + STACK_SIZE, MAP_PRIVATE);
    mprotect(guard, STACK_GUARD, PROT_NONE);
    __ucsan_stack = guard + STACK_GUARD;
    /* Memory that goes back to the kernel after one run would cost the next a page fault for each page. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    __ucsan_start_comparisons();
    __ucsan_catch_signals();
    confine();
}

/* The loader calls this before the constructors of the program and of its libraries. */
__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = before_constructors;

int main(int count, char **arguments) {
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&count, &arguments);
    /* Each forked process would print what is still buffered again. */
    fflush(stdout);
    __ucsan_clear_counters();
    SHARED->is_ready = 1;
    /* On a stack of its own, recursion ends at the same depth whatever `ulimit -s` says. */
    __asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; call __ucsan_serve" : : "a"(__ucsan_stack + STACK_SIZE), "D"(entry) : "memory");
    __builtin_unreachable();
}
