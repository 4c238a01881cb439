// A short read that is taken for a whole one.
// RUN: --entry start
#include <unistd.h>

int start(int descriptor) {
    unsigned char header[4];
    if (read(descriptor, header, 4) <= 0) return 0;
    if (header[3]) return 1; // FINDING: 150
    return 2;
}
