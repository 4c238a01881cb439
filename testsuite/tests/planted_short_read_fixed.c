// planted_short_read.c, corrected.
// RUN: --entry start
#include <unistd.h>

int start(int descriptor) {
    unsigned char header[4];
    if (read(descriptor, header, 4) != 4) return 0;
    if (header[3]) return 1;
    return 2;
}
