// A variable of the environment is longer than any path.
// RUN: --entry start --budget 1s
#include <stdlib.h>
#include <string.h>

int start(void) {
    char path[4096];
    const char *home = getenv("HOME");
    if (!home) return 0;
    strcpy(path, home); // FINDING: 152
    return path[0];
}
