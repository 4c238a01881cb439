// A string is lengthened in one step, far past what any loop would reach.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>

void start(const char *text) {
    if (strlen(text) > 70000) abort(); // FINDING: 171
}
