// A time whose year does not fit gives no date.
// RUN: --entry start
#include <time.h>

int start(time_t time) {
    struct tm *date = gmtime(&time);
    return date->tm_year; // FINDING: 153
}
