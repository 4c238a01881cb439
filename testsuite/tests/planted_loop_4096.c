// A copy loop that overflows only after 4096 iterations.
// RUN: --entry start --budget 10s
#include <stddef.h>

int start(const unsigned char *data, size_t size) {
    unsigned char copy[4096];
    if (size > 100000) return -1;
    for (size_t i = 0; i < size; i++) copy[i] = data[i]; // FINDING: 152
    return size ? copy[0] : 0;
}
