// planted_exit_handler.c, corrected.
// RUN: --entry start
#include <stdlib.h>

static char *cache;

static void clean(void) {
    free(cache);
}

void start(int mode) {
    cache = malloc(8);
    atexit(clean);
    if (mode == 7) free(cache), cache = NULL;
    if (mode == 8) free(cache), _Exit(0);
    if (mode == 9) exit(0);
}
