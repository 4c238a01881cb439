// planted_truncated.c, corrected.
// RUN: --entry start
#include <sys/socket.h>

long start(int socket) {
    char text[16];
    long length = recv(socket, text, sizeof text - 1, 0);
    return length < 0 ? 0 : (text[length] = 0);
}
