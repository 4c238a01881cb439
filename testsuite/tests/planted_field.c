// An overflow from one field into the next.
// RUN: --entry start
#include <string.h>

struct account { char name[8]; int is_admin; };

int start(const char *name, size_t length) {
    struct account account = {{0}, 0};
    if (length > sizeof account) return 0;
    memcpy(account.name, name, length); // FINDING: 152
    return account.is_admin;
}
