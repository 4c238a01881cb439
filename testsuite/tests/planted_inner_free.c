// A free of a pointer that has moved on from the start of its block.
// RUN: --entry start
#include <stdlib.h>

void start(unsigned skip) {
    char *block = calloc(8, 1), *cursor = block + skip % 8;
    *cursor = 1;
    free(cursor); // FINDING: 158
}
