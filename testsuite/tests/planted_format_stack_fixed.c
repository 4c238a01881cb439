// planted_format_stack.c, corrected.
// RUN: --entry start
#include <stdio.h>

void start(void) {
    char text[8];
    snprintf(text, sizeof text, "%d%d%d%d%d", 1, 2, 3, 4, 5);
}
