// planted_inner_free.c, corrected.
// RUN: --entry start
#include <stdlib.h>

void start(unsigned skip) {
    char *block = calloc(8, 1), *cursor = block + skip % 8;
    *cursor = 1;
    free(block);
}
