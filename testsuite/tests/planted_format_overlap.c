// `sprintf` writes over its own argument.
// RUN: --entry start
#include <stdio.h>

int start(void) {
    char path[16] = "usr", copy[16];
    return sprintf(path, "/%s", path); // FINDING: 159
}
