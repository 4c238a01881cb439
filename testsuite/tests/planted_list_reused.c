// A `va_list` is used again after `vsnprintf` has used it up.
// RUN: --entry start
#include <stdarg.h>
#include <stdio.h>

static void render(char *to, const char *format, ...) {
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(NULL, 0, format, rest);
    if (length < 16) vsnprintf(to, 16, format, rest); // FINDING: 162
    va_end(rest);
}

void start(void) {
    char text[16];
    render(text, "%s", "name");
}
