// Only many trips of the outer loop that also enter the inner one overflow the buffer.
// RUN: --entry start --budget 8s
#include <stddef.h>

size_t start(const unsigned char *runs, size_t size) {
    unsigned char decoded[1024];
    size_t used = 0;
    for (size_t i = 0; i + 1 < size; i += 2)
        for (int copy = 0; copy < runs[i]; copy++) decoded[used++] = runs[i + 1]; // FINDING: 152
    return used;
}
