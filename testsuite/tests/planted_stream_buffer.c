// The buffer of a stream is freed before the stream is closed.
// RUN: --entry start
#include <stdio.h>
#include <stdlib.h>

int start(void) {
    FILE *file = tmpfile();
    char *buffer = malloc(256);
    setvbuf(file, buffer, _IOFBF, 256);
    fputs("text", file);
    free(buffer);
    return fclose(file); // FINDING: 151
}
