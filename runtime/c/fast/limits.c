/* Ends a run that crashes, takes too long or uses too much memory. */
#include "server.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <ucontext.h>

enum {
    SIGNAL = 180,
    LONGEST_TICK_MICROSECONDS = 10000,
    /* Growth of the resident memory, after which a child is replaced, and after which a run ends. */
    LEAKED_KIB = 128 << 10,
    USED_UP_KIB = 640 << 10,
};

extern const char __executable_start[], __etext[];

/* The ticks that the current run has seen. A process that waits for a processor misses most of them. */
volatile uint32_t __ucsan_ticks;
static volatile uint32_t tick_limit, tick_microseconds;
static long first_kib;

static long peak_kib(void) {
    struct rusage usage;
    keyed_call(SYS_getrusage, RUSAGE_SELF, (long)&usage, 0, 0);
    return usage.ru_maxrss;
}

void __ucsan_start_limits(void) { first_kib = peak_kib(); }

bool __ucsan_has_leaked(void) { return peak_kib() - first_kib > LEAKED_KIB; }

static void set_tick(uint32_t microseconds) {
    struct timeval tick = {.tv_usec = microseconds};
    tick_microseconds = microseconds;
    keyed_call(SYS_setitimer, ITIMER_REAL, (long)&(struct itimerval){tick, tick}, 0, 0);
}

/* The timer goes on between batches, and stops itself if it finds none. */
void __ucsan_limit_time(uint32_t microseconds) {
    uint32_t tick = least(microseconds / 2 + 1, LONGEST_TICK_MICROSECONDS);
    tick_limit = (microseconds + tick - 1) / tick;
    if (microseconds && tick != tick_microseconds) set_tick(tick);
}

static void on_tick(void) {
    if (!tick_limit) set_tick(0);
    if (!__ucsan_running) return;
    if (++__ucsan_ticks > tick_limit) __ucsan_end_run(UCSAN_FAST_CUT_OFF, 0, 0);
    if (__ucsan_ticks > 1 && peak_kib() - first_kib > USED_UP_KIB) __ucsan_end_run(UCSAN_FAST_OUT_OF_MEMORY, 0, 0);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (number == SIGALRM) {
        on_tick();
        return;
    }
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const char *instruction = (const char *)registers[REG_RIP], *address = info->si_addr;
    /* A fault in a library belongs to the call that went there. */
    bool is_own = instruction >= __executable_start && instruction < __etext;
    uint64_t place = is_own ? (uint64_t)instruction : __ucsan_thread.site;
    bool in_guard = address < __ucsan_stack && address >= __ucsan_stack - STACK_GUARD;
    if (number == SIGSEGV && (in_guard || (const char *)registers[REG_RSP] < __ucsan_stack))
        __ucsan_end_run(UCSAN_FAST_STACK_EXHAUSTED, 0, place);
    __ucsan_end_run(UCSAN_FAST_FAULT, SIGNAL, place);
}

void __ucsan_catch_signals(void) {
    static char room[1 << 17];
    static const int numbers[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};
    /* A handler that ends a run never returns, so it must leave no signal blocked. */
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER};
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    for (size_t i = 0; i < COUNT(numbers); i++) sigaction(numbers[i], &action, NULL);
}
