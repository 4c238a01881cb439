// planted_wrapped_size.c, corrected.
// RUN: --entry start
#include <stdlib.h>

void start(unsigned count) {
    if (count == 0 || count > 16) return;
    unsigned size = count * 8;
    long *items = malloc(size);
    if (items) items[count - 1] = 0;
    free(items);
}
