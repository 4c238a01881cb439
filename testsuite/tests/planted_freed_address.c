// The result of `getaddrinfo` is read after `freeaddrinfo`.
// RUN: --entry start
#include <netdb.h>

int start(void) {
    struct addrinfo *found;
    if (getaddrinfo(0, "80", 0, &found)) return 0;
    int family = found->ai_addr->sa_family;
    freeaddrinfo(found);
    return found->ai_family; // FINDING: 151
}
