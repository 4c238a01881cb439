// planted_date_text.c, corrected.
// RUN: --entry start
#include <time.h>

int start(void) {
    char text[26];
    time_t time = 1000000000;
    return ctime_r(&time, text) != 0;
}
