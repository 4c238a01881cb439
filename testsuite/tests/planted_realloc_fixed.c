// planted_realloc.c, corrected.
// RUN: --entry start
#include <stdlib.h>

int start(int grow) {
    int *items = calloc(4, sizeof *items), *second = items + 1;
    if (grow > 1000) items = realloc(items, 64);
    second = items + 1;
    int value = *second;
    free(items);
    return value;
}
