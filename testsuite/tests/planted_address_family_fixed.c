// planted_address_family.c, corrected.
// RUN: --entry start
#include <arpa/inet.h>

int start(int is_new) {
    unsigned char address[16];
    return inet_pton(is_new ? AF_INET6 : AF_INET, "::1", address);
}
