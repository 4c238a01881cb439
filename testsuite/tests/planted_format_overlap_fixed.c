// planted_format_overlap.c, corrected.
// RUN: --entry start
#include <stdio.h>

int start(void) {
    char path[16] = "usr", copy[16];
    return sprintf(copy, "/%s", path);
}
