// An uninitialised descriptor that is only closed.
// RUN: --entry start
#include <unistd.h>

void start(int is_open) {
    int descriptor;
    if (is_open) descriptor = 3;
    close(descriptor); // FINDING: 150
}
