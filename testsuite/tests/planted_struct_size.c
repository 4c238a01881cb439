// A struct is cleared with the size of another.
// RUN: --entry start
#include <string.h>
#include <sys/socket.h>

struct point {
    int x, y;
};
struct box {
    struct point low, high;
};

void start(struct point *origin, struct box *corners, struct sockaddr *peer) {
    memset(corners, 0, 4 * sizeof *corners);
    memset(peer, 0, sizeof(struct sockaddr_storage));
    memset(origin, 0, sizeof(struct box)); // FINDING: 152
}
