// planted_double_free.c, corrected.
// RUN: --entry start
#include <stdlib.h>

void start(int status) {
    char *block = malloc(4);
    if (status == -22) {
        free(block);
        block = NULL;
    }
    free(block);
}
