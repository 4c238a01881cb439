// Input as a format.
// RUN: --entry start --budget 2s
#include <stdio.h>

void start(const char *message) {
    printf(message); // FINDING: 162
}
