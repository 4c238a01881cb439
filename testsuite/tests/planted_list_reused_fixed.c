// planted_list_reused.c, corrected.
// RUN: --entry start
#include <stdarg.h>
#include <stdio.h>

static void render(char *to, const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(NULL, 0, format, rest);
    va_end(rest);
    va_start(rest, format);
    if (length < 16) vsnprintf(to, 16, format, rest);
    va_end(rest);
}

void start(void) {
    char text[16];
    render(text, "%s", "name");
}
