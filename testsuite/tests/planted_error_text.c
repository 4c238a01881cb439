// The text of some errors is too long for its buffer.
// RUN: --entry describe
#include <string.h>

enum { SIZE = 25 };

int describe(int number) {
    char text[SIZE];
    if (number < 1 || number > 4) return 0;
    strcpy(text, strerror(number)); // FINDING: 152
    return text[0];
}
