// An index into a block that could not be allocated is a null dereference, however large it is.
// RUN: --entry start
#include <stdlib.h>

void start(size_t size) {
    if (size > 1ul << 40) return;
    char *block = malloc(size + 1);
    block[size] = 0; // FINDING: 153
    free(block);
}
