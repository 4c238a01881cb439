// A longer line makes `getline` move its buffer.
// RUN: --entry start
#include <stdio.h>
#include <string.h>

int start(void) {
    char text[200] = "id\n", *line = NULL;
    size_t size = 0;
    memset(text + 3, 'x', 150);
    FILE *file = fmemopen(text, 153, "r");
    if (!file || getline(&line, &size, file) < 0) return 0;
    char *first = line;
    if (getline(&line, &size, file) < 0) return 0;
    return first[0]; // FINDING: 151
}
