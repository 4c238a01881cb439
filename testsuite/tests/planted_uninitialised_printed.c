// An uninitialised number that is only printed.
// RUN: --entry start
#include <stdio.h>

void start(int has_count) {
    int count;
    if (has_count) count = 3;
    printf("%d\n", count); // FINDING: 150
}
