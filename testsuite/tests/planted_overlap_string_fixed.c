// planted_overlap_string.c, corrected.
// RUN: --entry start
#include <string.h>

int start(void) {
    char text[16] = "abcdefghijk";
    strcpy(text, text + 6);
    return text[0];
}
