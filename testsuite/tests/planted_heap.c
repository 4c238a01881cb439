// A length that is just too large for a heap block.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>

void start(unsigned length) {
    char *block = malloc(24);
    if (block && length <= 25) memset(block, 1, length); // FINDING: 152
    free(block);
}
