// On request, a small allocation fails too.
// RUN: --entry start --fail-allocations
#include <stdlib.h>

void start(void) {
    char *block = malloc(8);
    block[0] = 0; // FINDING: 153
    free(block);
}
