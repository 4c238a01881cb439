// planted_leak_void.c, corrected.
// RUN: --entry start --checkers all,leaks
#include <stdlib.h>

void start(int status) {
    char *block = malloc(20);
    free(block);
}
