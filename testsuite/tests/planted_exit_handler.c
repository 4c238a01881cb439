// A handler of `atexit` frees what the program has freed.
// RUN: --entry start
#include <stdlib.h>

static char *cache;

static void clean(void) {
    free(cache); // FINDING: 156
}

void start(int mode) {
    cache = malloc(8);
    atexit(clean);
    if (mode == 7) free(cache);
    if (mode == 8) free(cache), _Exit(0);
    if (mode == 9) exit(0);
}
