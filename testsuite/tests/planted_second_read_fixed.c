// planted_second_read.c, corrected.
// RUN: --entry start
#include <unistd.h>

long start(int from) {
    char whole[16];
    long first = read(from, whole, 8);
    if (first != 3) return 0;
    long second = read(from, whole, 13);
    return second > 0 ? whole[first + second - 1] = 0 : 0;
}
