// planted_real_length.c, corrected.
// RUN: --entry start --engine concolic --budget 5s
#include <stdio.h>

int start(double price) {
    char text[14];
    if (!(price >= 0 && price < 1e9)) return 0;
    return sprintf(text, "%.2f", price);
}
