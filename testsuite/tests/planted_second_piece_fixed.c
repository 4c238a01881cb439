// planted_second_piece.c, corrected.
// RUN: --entry start
#include <string.h>
#include <sys/socket.h>

int start(int socket) {
    char piece[4], whole[8];
    long first = recv(socket, piece, 4, 0);
    if (first <= 0 || first == 4) return 0;
    long second = recv(socket, piece, 4, 0);
    if (second > 0) memcpy(whole + first, piece, second);
    return 0;
}
