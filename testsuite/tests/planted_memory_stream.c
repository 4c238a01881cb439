// The text of a memory stream is not freed if it is empty.
// RUN: --entry start --checkers all,leaks --budget 2s
#include <stdio.h>
#include <stdlib.h>

int start(void) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return -1;
    fclose(out); // FINDING: 157
    if (!size) return 0;
    free(text);
    return 1;
}
