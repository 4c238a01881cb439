// planted_leak.c, corrected.
// RUN: --entry start --checkers all,leaks
#include <stdlib.h>

char *start(int status) {
    char *block = malloc(4);
    if (status == -22) {
        free(block);
        return NULL;
    }
    return block;
}
