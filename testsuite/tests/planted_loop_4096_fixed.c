// planted_loop_4096.c, corrected.
// RUN: --entry start --budget 4s
#include <stddef.h>

int start(const unsigned char *data, size_t size) {
    unsigned char copy[4096];
    if (size > sizeof copy) return -1;
    for (size_t i = 0; i < size; i++) copy[i] = data[i];
    return size ? copy[0] : 0;
}
