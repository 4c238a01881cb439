// planted_many_lines.c, corrected.
// RUN: --entry start
#include <stdio.h>

int start(FILE *file) {
    char line[4], initials[40];
    int count = 0;
    while (count < 40 && fgets(line, sizeof line, file))
        initials[count++] = line[0];
    return count;
}
