// A format that asks for one more argument than the registers hold.
// RUN: --entry start
#include <stdio.h>

void start(void) {
    char text[8];
    snprintf(text, sizeof text, "%d%d%d%d%d", 1, 2, 3, 4); // FINDING: 162
}
