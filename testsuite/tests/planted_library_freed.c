// A library function with no model is given a freed string.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int start(void) {
    char *name = strdup("lock");
    free(name);
    return access(name, F_OK); // FINDING: 151
}
