// planted_library_buffer.c, corrected.
// RUN: --entry start
#include <poll.h>

int start(void) {
    struct pollfd waits[2] = {{-1}, {-1}};
    return poll(waits, 2, 0);
}
