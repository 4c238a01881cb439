// planted_stream_buffer.c, corrected.
// RUN: --entry start
#include <stdio.h>
#include <stdlib.h>

int start(void) {
    FILE *file = tmpfile();
    char *buffer = malloc(256);
    setvbuf(file, buffer, _IOFBF, 256);
    fputs("text", file);
    int result = fclose(file);
    return free(buffer), result;
}
