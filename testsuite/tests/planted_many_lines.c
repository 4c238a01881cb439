// A file has more lines than the table has room for.
// RUN: --entry start
#include <stdio.h>

int start(FILE *file) {
    char line[4], initials[40];
    int count = 0;
    while (fgets(line, sizeof line, file))
        initials[count++] = line[0]; // FINDING: 152
    return count;
}
