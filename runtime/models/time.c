/* Clocks. Their readings are input, within range, and never go back. */
#include <errno.h>
#include <string.h>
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

int MODEL(gettimeofday)(struct timeval *now, void *zone) {
    if (zone) *(struct timezone *)zone = (struct timezone){0};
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

/* No time passes, and no signal interrupts it. */
int MODEL(nanosleep)(const struct timespec *wanted, UNUSED struct timespec *left) {
    __model_use(wanted->tv_sec);
    __model_use(wanted->tv_nsec);
    return 0;
}

double MODEL(difftime)(time_t end, time_t start) { return (double)end - (double)start; }

static int64_t floor_of(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/* The days from 1970 to the start of a year. */
static int64_t days_before(int64_t year) {
    return (year - 1970) * 365 + floor_of(year - 1969, 4) - floor_of(year - 1901, 100) + floor_of(year - 1601, 400);
}

static struct tm date_of(time_t time) {
    static const char lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int64_t days = floor_of(time, 86400), year = 1971 + floor_of(days * 400, 146097);
    while (days_before(year) > days) year--;
    int second = time - days * 86400, day = days - days_before(year), leap = days_before(year + 1) - days_before(year) - 365;
    struct tm date = {.tm_sec = second % 60, .tm_min = second / 60 % 60, .tm_hour = second / 3600, .tm_year = year - 1900,
                      .tm_wday = (days % 7 + 11) % 7, .tm_yday = day, .tm_zone = "UTC"};
    for (int length; day >= (length = lengths[date.tm_mon] + (date.tm_mon == 1) * leap); date.tm_mon++) day -= length;
    date.tm_mday = day + 1;
    return date;
}

/* A time that is input gives any date on its side of 1970, since the divisions are too much for the solver. */
struct tm *MODEL(gmtime_r)(const time_t *time, struct tm *date) {
    /* Beyond these the year does not fit its field. */
    if ((*time > 67768036191676799) | (*time < -67768040609740800)) return ERRNO = EOVERFLOW, NULL;
    if (!__model_is_input(*time)) return *date = date_of(*time), date;
    __model_guess();
    *date = (struct tm){.tm_sec = fresh_below(61), .tm_min = fresh_below(60), .tm_hour = fresh_below(24),
                        .tm_mday = 1 + fresh_below(31), .tm_mon = fresh_below(12), .tm_year = 70 + fresh_below(1000),
                        .tm_wday = fresh_below(7), .tm_yday = fresh_below(366), .tm_zone = "UTC"};
    date->tm_year = SELECT(*time < 0, 139 - date->tm_year, date->tm_year);
    return date;
}

struct tm *MODEL(gmtime)(const time_t *time) {
    static struct tm date;
    return MODEL(gmtime_r)(time, &date);
}

char *MODEL(asctime_r)(const struct tm *date, char *to) {
    const char *text = asctime(date);
    return text ? strcpy(to, text) : NULL;
}

char *MODEL(ctime_r)(const time_t *time, char *to) {
    const char *text = ctime(time);
    return text ? strcpy(to, text) : NULL;
}
