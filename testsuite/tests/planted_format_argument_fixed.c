// planted_format_argument.c, corrected.
// RUN: --entry start
#include <stdio.h>

void start(const char *name) {
    char text[8];
    snprintf(text, sizeof text, "%s%s", name, "");
}
