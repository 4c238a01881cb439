// A large number has more digits than its buffer.
// RUN: --entry start --engine concolic --budget 5s
#include <stdio.h>

int start(double price) {
    char text[12];
    if (!(price >= 0 && price < 1e9)) return 0;
    return sprintf(text, "%.2f", price); // FINDING: 152
}
