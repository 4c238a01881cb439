// planted_failed_allocation.c, corrected.
// RUN: --entry start
#include <stdlib.h>

void start(unsigned size) {
    char *block = malloc(size + 1ul);
    if (block) block[0] = 0;
    free(block);
}
