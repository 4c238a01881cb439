// planted_long_line.c, corrected.
// RUN: --entry start --budget 2s
#include <stdio.h>
#include <stdlib.h>

int start(FILE *file) {
    char counts[2048] = {0}, *line = NULL;
    size_t room = 0;
    long length = getline(&line, &room, file);
    free(line);
    if (length < 0 || length >= 2048) return 0;
    return counts[length];
}
