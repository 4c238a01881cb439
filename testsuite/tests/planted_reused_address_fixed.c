// planted_reused_address.c, corrected.
// RUN: --entry start
#include <stdlib.h>

int start(int key) {
    int *old = calloc(1, sizeof *old);
    free(old);
    int *fresh = calloc(1, sizeof *fresh);
    int value = key == 77 ? *fresh : 0;
    free(fresh);
    return value;
}
