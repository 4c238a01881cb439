// planted_memory_stream.c, corrected.
// RUN: --entry start --checkers all,leaks --budget 2s
#include <stdio.h>
#include <stdlib.h>

int start(void) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return -1;
    fclose(out);
    if (!size) return free(text), 0;
    free(text);
    return 1;
}
