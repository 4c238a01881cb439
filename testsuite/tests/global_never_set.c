// A static that no code writes has its initial value whatever has been called.
// RUN: --entry start --min-confidence high
#include <stdlib.h>

static int is_eager = 1;

int eagerness(void) { return is_eager; }

int start(void) {
    int *count = calloc(1, sizeof *count);
    if (count && is_eager) free(count);
    return count ? *count : 0; // FINDING: 151
}
