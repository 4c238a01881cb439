// The length of a sender's address may exceed the room for it.
// RUN: --entry start
#include <sys/socket.h>

int start(int socket) {
    char byte, sender[16];
    socklen_t length = sizeof sender;
    if (recvfrom(socket, &byte, 1, 0, (struct sockaddr *)sender, &length) < 0) return 0;
    return length ? sender[length - 1] : 0; // FINDING: 152
}
