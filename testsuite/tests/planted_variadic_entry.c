// An argument of a variadic entry is an index.
// RUN: --entry pick --min-confidence low
#include <stdarg.h>

int pick(int unused, ...) {
    char table[4] = {0};
    va_list rest;
    va_start(rest, unused);
    int index = va_arg(rest, int);
    va_end(rest);
    return table[index & 7]; // FINDING: 152
}
