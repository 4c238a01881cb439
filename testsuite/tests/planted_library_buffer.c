// A library function with no model is told of more room than there is.
// RUN: --entry start
#include <poll.h>

int start(void) {
    struct pollfd waits[2] = {{-1}, {-1}};
    return poll(waits, sizeof waits, 0); // FINDING: 152
}
