// A count that exceeds the arguments that were passed.
// RUN: --entry start
#include <stdarg.h>

static int total(int count, ...) {
    va_list list;
    int sum = 0;
    va_start(list, count);
    while (count--) sum += va_arg(list, int); // FINDING: 162
    va_end(list);
    return sum;
}

int start(void) { return total(3, 10, 20); }
