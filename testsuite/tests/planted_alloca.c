// One past the end of a block from alloca.
// RUN: --entry start
#include <alloca.h>

char start(unsigned char size) {
    char *block = alloca(size);
    block[size] = 0; // FINDING: 152
    return block[size];
}
