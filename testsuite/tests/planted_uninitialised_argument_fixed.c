// planted_uninitialised_argument.c, corrected.
// RUN: --entry start
#include <unistd.h>

void start(int is_open) {
    int descriptor = -1;
    if (is_open) descriptor = 3;
    close(descriptor);
}
