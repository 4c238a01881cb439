// planted_uninitialised_far.c, corrected.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>

int start(void) {
    char *block = malloc(3000000);
    memset(block + 1000000, 1, 1000001);
    int set = 0;
    if (block[1999999]) set++;
    if (block[2000000]) set++;
    free(block);
    return set;
}
