/* Clocks. Their readings are input, within range, and never go back. */
#include <sys/time.h>
#include <time.h>

static uint64_t seconds, nanoseconds;

static uint64_t fresh_below(uint32_t limit) {
    uint32_t value = __model_fresh_input();
    return SELECT(value < limit, value, 0);
}

int MODEL(clock_gettime)(UNUSED clockid_t clock, struct timespec *now) {
    uint64_t passed = (uint32_t)__model_fresh_input(), part = fresh_below(1000000000);
    nanoseconds = SELECT((passed == 0) & (part < nanoseconds), nanoseconds, part);
    *now = (struct timespec){seconds += passed, nanoseconds};
    return 0;
}

int MODEL(gettimeofday)(struct timeval *now, UNUSED void *zone) {
    struct timespec exact;
    MODEL(clock_gettime)(0, &exact);
    *now = (struct timeval){exact.tv_sec, (uint32_t)exact.tv_nsec / 1000};
    return 0;
}

time_t MODEL(time)(time_t *now) {
    seconds += (uint32_t)__model_fresh_input();
    if (now) *now = seconds;
    return seconds;
}

clock_t MODEL(clock)(void) {
    static clock_t used;
    return used += (uint32_t)__model_fresh_input();
}

double MODEL(difftime)(time_t end, time_t start) { return (double)end - (double)start; }

/* Any date, whatever the time. */
struct tm *MODEL(gmtime_r)(const time_t *time, struct tm *date) {
    TOUCH(time);
    *date = (struct tm){.tm_sec = fresh_below(61), .tm_min = fresh_below(60), .tm_hour = fresh_below(24),
                        .tm_mday = 1 + fresh_below(31), .tm_mon = fresh_below(12), .tm_year = 70 + fresh_below(1000),
                        .tm_wday = fresh_below(7), .tm_yday = fresh_below(366), .tm_zone = "UTC"};
    return date;
}

struct tm *MODEL(gmtime)(const time_t *time) {
    static struct tm date;
    return MODEL(gmtime_r)(time, &date);
}
