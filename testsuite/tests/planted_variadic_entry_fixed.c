// planted_variadic_entry.c, corrected.
// RUN: --entry pick --min-confidence low
#include <stdarg.h>

int pick(int unused, ...) {
    char table[4] = {0};
    va_list rest;
    va_start(rest, unused);
    int index = va_arg(rest, int);
    va_end(rest);
    return table[index & 3];
}
