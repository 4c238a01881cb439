// A use after free, with a new block of the same size in between.
// RUN: --entry start
#include <stdlib.h>

int start(int key) {
    int *old = calloc(1, sizeof *old);
    free(old);
    int *fresh = calloc(1, sizeof *fresh);
    int value = key == 77 ? *old : 0; // FINDING: 151
    free(fresh);
    return value;
}
