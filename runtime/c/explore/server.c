/* The fork server. Its child makes run after run, until one has effects that cannot be undone.

   The explorer sends a byte when a batch is ready, and gets DONE back. With a file
   as its argument, the program instead makes that file's one run, for a debugger. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "explore.h"

enum {
    SOCKET = 200,
    SHARED_FILE = 201,
    TICK_MICROSECONDS = 10000,
    /* A run that waits for something uses no ticks, so an alarm looks in on it. */
    ALARM_MICROSECONDS = 300000,
    IDLE_NANOSECONDS = 200000,
    /* A batch ends early after this long, so that the explorer can reorder the rest or stop. */
    BATCH_NANOSECONDS = 20000000,
};
static const char DONE[] = "\001ucsan done";
static const char FAILED[] = "\001ucsan failed ";
#define SHARED ((void *)(74ull << 40))

struct ucsan_thread __ucsan_thread;
bool __ucsan_debugging;
/* How many alarms in a row have found this run blocked. */
static volatile int idle_alarms;

/* What the server has to know of a child that died. */
static volatile struct {
    bool in_batch, in_run, finished;
    int64_t batch_start;
} *progress;

static _Noreturn void leave(int status) {
    for (;;) syscall(SYS_exit_group, status);
}

/* The explorer shows the text that follows FAILED. */
static _Noreturn void fail(const char *what) {
    char text[256];
    int length = snprintf(text, sizeof text, "%s%s: %m\n", FAILED, what);
    if (write(SOCKET, text, length) < 0) fputs(text + strlen(FAILED), stderr);
    if (progress) progress->finished = true;
    leave(70);
}

void __ucsan_reserve(uint64_t address, uint64_t length) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap((void *)address, length, PROT_READ | PROT_WRITE, flags, -1, 0) != (void *)address)
        fail("cannot reserve address space for the shadows (is `ulimit -v` set, or vm.overcommit_memory 2?)");
    madvise((void *)address, length, MADV_NOHUGEPAGE);
    madvise((void *)address, length, MADV_DONTDUMP);
}

static int64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Whether the process has used next to no processor time since it last asked. */
static bool is_blocked(void) {
    static int64_t before;
    int64_t used = now(CLOCK_PROCESS_CPUTIME_ID) - before;
    before += used;
    return used < IDLE_NANOSECONDS;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (number == SIGPROF || number == SIGALRM) {
        if (number == SIGALRM) idle_alarms = is_blocked() ? idle_alarms + 1 : 0;
        if (__ucsan_running && (number == SIGPROF || idle_alarms > 1)) __ucsan_tick(number == SIGALRM);
        return;
    }
    if (!__ucsan_running) leave(1);
    uint64_t stack_pointer = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
    __ucsan_signal(number == SIGSEGV && info->si_code != SI_KERNEL, (uint64_t)info->si_addr, stack_pointer);
}

static void catch_signals(void) {
    static char room[1 << 17];
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT, SIGPROF, SIGALRM};
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);
}

/* A copy in the server's own memory, where no run can reach it. */
static struct sock_filter filter[BPF_MAXINSNS];
static struct sock_fprog program = {.filter = filter};

static void confine(void) {
    if (program.len && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)))
        fail("the kernel refuses confinement");
}

static _Noreturn void serve(void) {
    struct timeval tick = {.tv_usec = TICK_MICROSECONDS}, alarm = {.tv_usec = ALARM_MICROSECONDS};
    char byte = 0;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setitimer(ITIMER_PROF, &(struct itimerval){tick, tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){alarm, alarm}, NULL);
    confine();
    for (;;) {
        if (!progress->in_batch) {
            ssize_t got = read(SOCKET, &byte, 1);
            progress->finished = got == 0 || (got < 0 && errno != EBADF);
            if (got != 1) leave(0);
            progress->in_batch = true;
            progress->batch_start = 0;
        }
        enum next next = RUN;
        while (next == RUN && (!progress->batch_start || now(CLOCK_MONOTONIC_COARSE) - progress->batch_start < BATCH_NANOSECONDS)) {
            if (!progress->batch_start) progress->batch_start = now(CLOCK_MONOTONIC_COARSE);
            idle_alarms = 0;
            progress->in_run = true;
            next = __ucsan_run();
            progress->in_run = false;
        }
        if (next == EXIT) leave(0);
        progress->in_batch = false;
        if (write(SOCKET, DONE, sizeof DONE) < 0) {
            progress->in_batch = errno == EBADF;
            leave(0);
        }
    }
}

static void map_shared(int file, int flags) {
    struct stat status;
    if (fstat(file, &status) || mmap(SHARED, status.st_size, PROT_READ | PROT_WRITE, flags | MAP_FIXED_NOREPLACE, file, 0) != SHARED)
        fail("this program is for `cargo ucsan run`, and cannot run by itself");
    close(file);
}

/* libstdc++ sets up `std::cout` when a constructor asks it to, which no run could undo. */
void start_streams(void *) __asm__("_ZNSt8ios_base4InitC1Ev") __attribute__((weak));

int main(int count, char **arguments) {
    __ucsan_debugging = count == 2;
    map_shared(__ucsan_debugging ? open(arguments[1], O_RDONLY) : SHARED_FILE, __ucsan_debugging ? MAP_PRIVATE : MAP_SHARED);
    setvbuf(stdout, NULL, _IONBF, 0);
    if (start_streams) start_streams(&count);
    __ucsan_start();
    const void *steps = __ucsan_filter(&program.len);
    memcpy(filter, steps, program.len * sizeof *filter);
    if (__ucsan_debugging) {
        confine();
        __ucsan_run();
        leave(0);
    }
    catch_signals();
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (!progress->finished) {
        __ucsan_count_fork();
        pid_t child = fork();
        if (child < 0) fail("cannot fork");
        if (child == 0) serve();
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {}
        if (progress->in_run) __ucsan_skip();
        progress->in_run = false;
    }
    leave(0);
}
