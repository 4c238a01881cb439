// planted_format_input.c, corrected.
// RUN: --entry start --budget 2s
#include <stdio.h>

void start(const char *message) {
    printf("%s", message);
}
