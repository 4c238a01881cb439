// planted_date_range.c, corrected.
// RUN: --entry start
#include <time.h>

int start(time_t time) {
    struct tm *date = gmtime(&time);
    return date ? date->tm_year : 0;
}
