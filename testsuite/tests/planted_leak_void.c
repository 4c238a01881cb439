// A leak in a function that returns nothing.
// RUN: --entry start --checkers all,leaks
#include <stdlib.h>

void start(int status) {
    char *block = malloc(20); // FINDING: 157
    if (status == 3) return;
    free(block);
}
