// planted_free_new.cpp, corrected.
// RUN: --entry start
#include <stdlib.h>

void start() {
    int *value = (int *)malloc(sizeof(int));
    free(value);
}
