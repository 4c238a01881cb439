// `memcpy` within one buffer.
// RUN: --entry start
#include <string.h>

int start(unsigned shift) {
    char text[16] = "0123456789abcde";
    if (shift == 0 || shift > 4) return 0;
    memcpy(text, text + shift, 16 - shift); // FINDING: 159
    return text[0];
}
