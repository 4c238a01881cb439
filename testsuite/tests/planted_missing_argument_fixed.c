// planted_missing_argument.c, corrected.
// RUN: --entry start
#include <stdarg.h>

static int total(int count, ...) {
    va_list list;
    int sum = 0;
    va_start(list, count);
    while (count--) sum += va_arg(list, int);
    va_end(list);
    return sum;
}

int start(void) { return total(2, 10, 20); }
