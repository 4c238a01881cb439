// A short `recv` that is taken for the last.
// RUN: --entry start
#include <string.h>
#include <sys/socket.h>

int start(int socket) {
    char piece[4], whole[4];
    long first = recv(socket, piece, 4, 0);
    if (first <= 0 || first == 4) return 0;
    long second = recv(socket, piece, 4, 0);
    if (second > 0) memcpy(whole + first, piece, second); // FINDING: 152
    return 0;
}
