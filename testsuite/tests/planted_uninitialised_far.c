// A branch on a byte that was not set, far into a large block.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>

int start(void) {
    char *block = malloc(3000000);
    memset(block + 1000000, 1, 1000000);
    int set = 0;
    if (block[1999999]) set++;
    if (block[2000000]) set++; // FINDING: 150
    free(block);
    return set;
}
