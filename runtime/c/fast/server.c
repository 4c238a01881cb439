/* The fork server. Its child makes batch after batch of runs, starting from the initialised program.

   The explorer sends a byte when a batch is ready, and gets DONE back.

   A run that does not return leaves the program in a state that no caller could. A fork takes as long
   as a hundred runs, though, and most mutants may hit one shallow fault. So the child goes on to the
   end of the batch, but is then *tainted*: it is believed only when it has nothing new to say. Any
   other run is made again by a new child. */
#include "server.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

enum {
    SOCKET = 200,
    /* A batch ends early after this long, so that the explorer can choose again or stop. */
    BATCH_NANOSECONDS = 20000000,
    /* A run that took longer may have been waiting for a processor. */
    LONG_NANOSECONDS = 500000,
    PLACE_BITS = 12,
};
static const char DONE[] = "\001ucsan done";

/* What outlasts a child. */
static volatile struct {
    bool in_batch, in_run, finished;
    uint32_t news_used;
    uint64_t batch_nanoseconds;
    /* The places of the faults that a new child has seen. */
    uint64_t places[1 << PLACE_BITS];
} *progress;

static bool is_tainted, has_run;
/* When the last run ended, and the processor time that this child should have used by then. */
static int64_t last_time, expected_use;

static int64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void start_clock(void) {
    expected_use = now(CLOCK_THREAD_CPUTIME_ID);
    last_time = now(CLOCK_MONOTONIC);
}

/* The processor time since the last call. Only the wall clock is cheap enough to read for each run. */
static uint64_t lap(void) {
    int64_t before = last_time, used_before = expected_use;
    last_time = now(CLOCK_MONOTONIC);
    expected_use += last_time - before;
    if (last_time - before > LONG_NANOSECONDS) expected_use = now(CLOCK_THREAD_CPUTIME_ID);
    return expected_use > used_before ? expected_use - used_before : 0;
}

/* Leaves the current run to a new child. */
static _Noreturn void start_again(void) {
    progress->in_run = false;
    leave(0);
}

/* Earlier runs can cause a fault, or use up the memory, so only a child's first run can show a new one. */
static void vouch_for_ending(const struct ucsan_fast_result *result) {
    volatile uint64_t *known = &progress->places[scatter(result->place, PLACE_BITS)];
    if (*known == result->place && result->place) return;
    if (has_run) start_again();
    *known = result->place;
}

static void ship_news(const struct ucsan_fast_request *request, struct ucsan_fast_result *result) {
    struct features features = __ucsan_take_features(request->owner);
    if (features.unknown && is_tainted) start_again();
    bool can_replace = request->owned && features.owned == request->owned && !is_tainted;
    if (!features.unknown && !can_replace) return;
    result->first_feature = progress->news_used;
    result->feature_count = features.count;
    memcpy(SHARED->news + progress->news_used, features.list, features.count * sizeof *features.list);
    progress->news_used += features.count;
}

static void make_run(const struct ucsan_fast_entry *entry, uint32_t index) {
    struct ucsan_fast_request request = SHARED->requests[index];
    struct ucsan_fast_result result = {0};
    progress->in_run = true;
    __ucsan_run(entry, &request, &result);
    if (result.ending == UCSAN_FAST_RETURNED || result.ending == UCSAN_FAST_EXITED) {
        ship_news(&request, &result);
    } else {
        if (result.ending != UCSAN_FAST_CUT_OFF) vouch_for_ending(&result);
        __ucsan_clear_counters();
    }
    __ucsan_ship_comparisons();
    is_tainted |= result.ending != UCSAN_FAST_RETURNED;
    has_run = true;
    result.nanoseconds = lap();
    /* A run that waits for something uses no processor, but costs the time all the same. */
    if (result.ending == UCSAN_FAST_CUT_OFF) result.nanoseconds = SHARED->limit_microseconds * 1000ull;
    progress->batch_nanoseconds += result.nanoseconds;
    SHARED->results[index] = result;
    SHARED->done = index + 1;
    progress->in_run = false;
    __ucsan_clean_up();
}

static void make_runs(const struct ucsan_fast_entry *entry) {
    uint32_t count = least(SHARED->count, UCSAN_FAST_RUNS);
    __ucsan_limit_time(SHARED->limit_microseconds);
    start_clock();
    for (uint32_t index = SHARED->done; index < count; index++) {
        if (progress->batch_nanoseconds > BATCH_NANOSECONDS || progress->news_used > UCSAN_FAST_COUNTERS) break;
        if (SHARED->first_guard != UCSAN_FAST_GUARD) break;
        make_run(entry, index);
    }
    __ucsan_limit_time(0);
}

static _Noreturn void be_child(const struct ucsan_fast_entry *entry) {
    keyed_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0);
    __ucsan_start_limits();
    do {
        if (!progress->in_batch) {
            char byte;
            long got = keyed_call(SYS_read, SOCKET, (long)&byte, 1, 0);
            progress->finished = got != 1 && got != -EBADF;
            if (got != 1) leave(0);
            progress->in_batch = true;
            progress->news_used = progress->batch_nanoseconds = 0;
        }
        make_runs(entry);
        /* If a run has closed the socket, the next child answers. */
        progress->in_batch = keyed_call(SYS_write, SOCKET, (long)DONE, sizeof DONE, 0) == -EBADF;
    } while (!progress->in_batch && !is_tainted && !__ucsan_has_leaked());
    leave(0);
}

void __ucsan_serve(const struct ucsan_fast_entry *entry) {
    progress = __ucsan_map_across_forks(sizeof *progress);
    while (!progress->finished) {
        int64_t started = now(CLOCK_MONOTONIC);
        int child_id;
        long child = keyed_call(SYS_clone, CLONE_CHILD_CLEARTID | CLONE_CHILD_SETTID | SIGCHLD, 0, 0, (long)&child_id);
        if (child < 0) __ucsan_give_up("cannot fork; raise `ulimit -u`, or ask for fewer workers with -j");
        if (child == 0) be_child(entry);
        while (keyed_call(SYS_wait4, child, 0, 0, 0) == -EINTR) {}
        uint32_t index = SHARED->done;
        if (progress->in_run && index < UCSAN_FAST_RUNS) {
            uint64_t lost = least(now(CLOCK_MONOTONIC) - started, LONG_NANOSECONDS);
            SHARED->results[index] = (struct ucsan_fast_result){.ending = UCSAN_FAST_LOST, .nanoseconds = lost};
            SHARED->done = index + 1;
            progress->batch_nanoseconds += lost;
        }
        progress->in_run = false;
    }
    leave(0);
}
