/* The state of a checked process, and what it sets up before `main`. */
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

__thread struct ucsan_thread __ucsan_thread;

void __ucsan_reserve(uint64_t address, uint64_t length) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap((void *)address, length, PROT_READ | PROT_WRITE, flags, -1, 0) != (void *)address) {
        __ucsan_print("ucsan: cannot reserve address space for the shadows; "
                      "lift `ulimit -v`, and do not set vm.overcommit_memory to 2\n");
        _exit(SET_UP_FAILED);
    }
    madvise((void *)address, length, MADV_NOHUGEPAGE);
    madvise((void *)address, length, MADV_DONTDUMP);
}

/* The handler has been reset, so the process dies of the signal as it would have. */
static void on_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    __ucsan_print("ucsan: fatal-signal: %s at address %p\n", strsignal(number), info->si_addr);
    __ucsan_print_stack();
    raise(number);
}

static void hold_lock(void) { __ucsan_hold_lock(1); }

static void release_lock(void) { __ucsan_hold_lock(0); }

__attribute__((constructor(101))) static void start(void) {
    static char spare_stack[1 << 16];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL};
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction before;
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
    }
    /* A child must not inherit the lock from a thread that it does not have. */
    pthread_atfork(hold_lock, release_lock, release_lock);
}

/* Each stack has its own list of locals. */
WRAP(int, swapcontext, (ucontext_t *from, const ucontext_t *to), {
    writes(ARGUMENT(0, from), sizeof *from);
    uint64_t locals = __ucsan_thread.locals;
    uint32_t newest = __ucsan_thread.newest_local;
    __ucsan_thread.locals = 0;
    int result = swapcontext(from, to);
    __ucsan_thread.locals = locals;
    __ucsan_thread.newest_local = newest;
    return result;
})
