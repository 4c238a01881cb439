// planted_alloca.c, corrected.
// RUN: --entry start
#include <alloca.h>

char start(unsigned char size) {
    char *block = alloca(size + 1);
    block[size] = 0;
    return block[size];
}
