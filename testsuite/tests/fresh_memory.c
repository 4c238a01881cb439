// An argument exists before the run, so it equals none of the run's locals and blocks.
// RUN: --entry start
#include <stdlib.h>

void start(char *buffer) {
    char small[8], *block = malloc(8);
    if (buffer == small || (buffer >= small && buffer < small + 8)) abort();
    if (buffer == block) free(buffer);
    free(block);
}
