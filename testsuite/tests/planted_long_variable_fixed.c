// planted_long_variable.c, corrected.
// RUN: --entry start --budget 1s
#include <stdlib.h>
#include <string.h>

int start(void) {
    char path[4096];
    const char *home = getenv("HOME");
    if (!home || strlen(home) >= sizeof path) return 0;
    strcpy(path, home);
    return path[0];
}
