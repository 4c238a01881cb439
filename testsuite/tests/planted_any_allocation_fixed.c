// planted_any_allocation.c, corrected.
// RUN: --entry start --fail-allocations
#include <stdlib.h>

void start(void) {
    char *block = malloc(8);
    if (block) block[0] = 0;
    free(block);
}
