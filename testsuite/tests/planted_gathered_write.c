// One piece of a gathered write is too long.
// RUN: --entry start
#include <sys/uio.h>

long start(void) {
    char head[] = "ok", end[] = {'\r', '\n'};
    struct iovec parts[] = {{head, 2}, {end, sizeof "\r\n"}};
    return writev(1, parts, 2); // FINDING: 152
}
