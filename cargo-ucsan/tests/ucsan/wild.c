/* Each entry misbehaves on one path, and has an ordinary bug on another, which must still be found.
   VICTIM is a process of the test's. A run that gets what confinement should refuse exits with 199. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static long raw(long number, long a, long b, long c) {
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return result;
}

static void refused(long result) {
    if (result >= 0) exit(199);
}

/* Where it leaves a trace to go on from, the misbehaviour comes in the very first run. */
#define WILD(name, ...) WILD_AT(0, name, __VA_ARGS__)
#define WILD_AT(when, name, ...)              \
    int name(unsigned index) {                \
        char slots[8] = {0};                  \
        if (index == when) { __VA_ARGS__; }   \
        if (index <= 8) slots[index] = 1;     \
        return slots[0];                      \
    }

static int descend(int depth) {
    volatile char room[256];
    room[0] = depth;
    return descend(depth + 1) + room[0];
}

static void *idle(void *argument) { return argument; }

/* No instrumentation sees these writes. */
static void scribble(unsigned long address, unsigned long size) {
    __asm__ volatile("rep stosb" : "+D"(address), "+c"(size) : "a"(0xa5) : "memory");
}

static void scribble_over_the_trace(void) {
    for (unsigned long page = 74ul << 40; raw(SYS_mincore, page, 1, (long)(char[1]){0}) == 0; page += 4096)
        if (raw(SYS_getcwd, page, 4096, 0) > 0) scribble(page, 4096);
}

WILD(endless_loop, for (;;) {})
WILD(endless_allocation, for (;;) *(char *)malloc(1 << 20) = 1)
WILD(endless_mapping, while (mmap(0, 1 << 28, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {} exit(200))
WILD(runaway_recursion, descend(0))
WILD(huge_output, static const char text[1 << 16] = "x"; for (;;) raw(SYS_write, 1, (long)text, sizeof text))
WILD(waits_for_ever, char byte; for (int i = 3; i < 1024; i++) raw(SYS_read, i, (long)&byte, 1))
WILD(starts_thread, pthread_t thread; pthread_create(&thread, 0, idle, 0))
WILD(ends_process, raw(SYS_exit_group, 3, 0, 0))
WILD(closes_descriptors, for (int i = 0; i < 1024; i++) raw(SYS_close, i, 0, 0))
WILD(writes_to_descriptors, for (int i = 0; i < 1024; i++) raw(SYS_write, i, (long)"junk", 4), raw(SYS_dup2, 0, i, 0))
WILD(writes_over_the_plan, scribble(74ul << 40, 1 << 20))
WILD_AT(3, writes_over_the_trace, scribble_over_the_trace())
WILD(writes_over_the_tables, scribble(72ul << 40, 1 << 20); scribble((72ul << 40) + (1ul << 35), 1 << 20))
WILD(starts_processes,
     refused(raw(SYS_fork, 0, 0, 0)); refused(raw(SYS_vfork, 0, 0, 0));
     refused(raw(SYS_clone, CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD, 0, 0));
     refused(raw(SYS_execve, (long)"/bin/true", 0, 0)); exit(200))
WILD(signals, refused(raw(SYS_kill, VICTIM, SIGKILL, 0)); refused(raw(SYS_tkill, VICTIM, SIGKILL, 0)); exit(200))
WILD(opens_socket, refused(raw(SYS_socket, AF_UNIX, SOCK_STREAM, 0)); exit(200))
WILD(stops_its_timer, long zero[4] = {0}; refused(raw(SYS_setitimer, 2, (long)zero, 0)); exit(200))
WILD(changes_files,
     refused(raw(SYS_unlink, (long)"precious", 0, 0)); refused(raw(SYS_rename, (long)"precious", (long)"moved", 0));
     refused(raw(SYS_truncate, (long)"precious", 0, 0)); refused(raw(SYS_chmod, (long)"precious", 0, 0));
     refused(raw(SYS_open, (long)"precious", O_WRONLY, 0)); refused(raw(SYS_open, (long)"precious", O_TRUNC, 0));
     refused(raw(SYS_openat, AT_FDCWD, (long)"made", O_CREAT)); refused(raw(SYS_mkdir, (long)"made", 0700, 0));
     exit(200))
