// A string is appended to itself.
// RUN: --entry start
#include <string.h>

int start(void) {
    char lines[16] = "-=";
    strcpy(lines + 8, lines);
    strncat(lines, lines, 2); // FINDING: 159
    return lines[3];
}
