// An error path that frees twice.
// RUN: --entry start
#include <stdlib.h>

void start(int status) {
    char *block = malloc(4);
    if (status == -22) {
        free(block);
    }
    free(block); // FINDING: 156
}
