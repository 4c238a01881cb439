// planted_gathered_write.c, corrected.
// RUN: --entry start
#include <sys/uio.h>

long start(void) {
    char head[] = "ok", end[] = {'\r', '\n'};
    struct iovec parts[] = {{head, 2}, {end, sizeof end}};
    return writev(1, parts, 2);
}
