// A size so large that the allocation fails.
// RUN: --entry start
#include <stdlib.h>

void start(unsigned size) {
    char *block = malloc(size + 1ul);
    block[0] = 0; // FINDING: 153
    free(block);
}
