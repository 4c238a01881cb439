// A pointer and the length beside it are a buffer, so a read past it is a fault and not growth.
// RUN: --entry start
#include <stdlib.h>

int start(const unsigned char *data, size_t size) {
    if (size < 2 || size > 64) return -1;
    size_t field = data[0];
    if (data[size - 1] == 0 || field > size) return -1;
    return data[field]; // FINDING: 152
}
