// planted_error_text.c, corrected.
// RUN: --entry describe
#include <string.h>

enum { SIZE = 26 };

int describe(int number) {
    char text[SIZE];
    if (number < 1 || number > 4) return 0;
    strcpy(text, strerror(number));
    return text[0];
}
