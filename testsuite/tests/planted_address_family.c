// An IPv6 address is parsed into room for an IPv4 one.
// RUN: --entry start
#include <arpa/inet.h>

int start(int is_new) {
    unsigned char address[4];
    return inet_pton(is_new ? AF_INET6 : AF_INET, "::1", address); // FINDING: 152
}
