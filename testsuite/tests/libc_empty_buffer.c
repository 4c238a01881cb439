// A search of an empty buffer reads none of it.
// RUN: --entry find
#define _GNU_SOURCE
#include <string.h>

int find(const char *data, size_t size, int how) {
    if (size > 4) return 0;
    if (how == 1) return memmem(data, size, "\r\n", 2) != NULL;
    if (how == 2) return memrchr(data, '/', size) != NULL;
    return memchr(data, '/', size) != NULL;
}
