// `free` of what `new` made.
// RUN: --entry start
#include <stdlib.h>

void start() {
    int *value = new int;
    free(value); // FINDING: 160
}
