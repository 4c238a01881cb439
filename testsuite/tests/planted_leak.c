// An error path that forgets a block.
// RUN: --entry start --checkers all,leaks
#include <stdlib.h>

char *start(int status) {
    char *block = malloc(4); // FINDING: 157
    if (status == -22) {
        return NULL;
    }
    return block;
}
