// planted_append_self.c, corrected.
// RUN: --entry start
#include <string.h>

int start(void) {
    char lines[16] = "-=";
    strcpy(lines + 8, lines);
    strncat(lines, lines + 8, 2);
    return lines[3];
}
