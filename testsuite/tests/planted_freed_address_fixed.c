// planted_freed_address.c, corrected.
// RUN: --entry start
#include <netdb.h>

int start(void) {
    struct addrinfo *found;
    if (getaddrinfo(0, "80", 0, &found)) return 0;
    int family = found->ai_addr->sa_family;
    freeaddrinfo(found);
    return family;
}
