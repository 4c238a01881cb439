// A pointer into a block that realloc has moved.
// RUN: --entry start
#include <stdlib.h>

int start(int grow) {
    int *items = calloc(4, sizeof *items), *second = items + 1;
    if (grow > 1000) items = realloc(items, 64);
    int value = *second; // FINDING: 151
    free(items);
    return value;
}
