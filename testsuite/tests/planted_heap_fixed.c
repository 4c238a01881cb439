// planted_heap.c, corrected.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>

void start(unsigned length) {
    char *block = malloc(24);
    if (block && length <= 24) memset(block, 1, length);
    free(block);
}
