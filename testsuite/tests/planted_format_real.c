// A format that asks for a `double` and is given an `int`.
// RUN: --entry start
#include <stdio.h>

void start(void) {
    printf("%f %f", 1.0, 2); // FINDING: 162
}
