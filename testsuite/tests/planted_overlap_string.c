// `strcpy` within one string.
// RUN: --entry start
#include <string.h>

int start(void) {
    char text[16] = "abcdefghijk";
    strcpy(text, text + 1); // FINDING: 159
    return text[0];
}
