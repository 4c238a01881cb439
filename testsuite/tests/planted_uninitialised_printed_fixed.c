// planted_uninitialised_printed.c, corrected.
// RUN: --entry start
#include <stdio.h>

void start(int has_count) {
    int count = 0;
    if (has_count) count = 3;
    printf("%d\n", count);
}
