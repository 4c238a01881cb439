// planted_library_freed.c, corrected.
// RUN: --entry start
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int start(void) {
    char *name = strdup("lock");
    free(name);
    return access("lock", F_OK);
}
