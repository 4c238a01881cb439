// A size that wraps, so that the block is smaller than the code believes.
// RUN: --entry start
#include <stdlib.h>

void start(unsigned count) {
    if (count == 0) return;
    unsigned size = count * 8;
    long *items = malloc(size);
    if (items) items[count - 1] = 0; // FINDING: 152
    free(items);
}
