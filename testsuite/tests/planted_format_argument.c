// A format that asks for more than it is given.
// RUN: --entry start
#include <stdio.h>

void start(const char *name) {
    char text[8];
    snprintf(text, sizeof text, "%s%s", name); // FINDING: 162
}
