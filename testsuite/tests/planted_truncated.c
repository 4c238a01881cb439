// With MSG_TRUNC, `recv` gives the length of the whole message.
// RUN: --entry start
#include <sys/socket.h>

long start(int socket) {
    char text[16];
    long length = recv(socket, text, sizeof text - 1, MSG_TRUNC);
    return length < 0 ? 0 : (text[length] = 0); // FINDING: 152
}
