// Too little room for the text of a date.
// RUN: --entry start
#include <time.h>

int start(void) {
    char text[20];
    time_t time = 1000000000;
    return ctime_r(&time, text) != 0; // FINDING: 152
}
