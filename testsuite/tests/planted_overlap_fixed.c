// planted_overlap.c, corrected.
// RUN: --entry start
#include <string.h>

int start(unsigned shift) {
    char text[16] = "0123456789abcde";
    if (shift == 0 || shift > 4) return 0;
    memmove(text, text + shift, 16 - shift);
    return text[0];
}
