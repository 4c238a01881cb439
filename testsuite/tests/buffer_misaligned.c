// A buffer keeps its bounds at every alignment, also when one step asks for many trips of a loop.
// RUN: --entry start --budget 2s
#include <stddef.h>
#include <stdint.h>

unsigned start(const unsigned char *data, size_t size) {
    unsigned sum = 0;
    for (; size && (uintptr_t)data & 7; size--) sum += *data++;
    for (; size >= 8; size -= 8, data += 8) sum += *(const uint64_t *)data;
    while (size--) sum += *data++;
    return sum;
}
