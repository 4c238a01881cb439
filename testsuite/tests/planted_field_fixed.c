// planted_field.c, corrected.
// RUN: --entry start
#include <string.h>

struct account { char name[8]; int is_admin; };

int start(const char *name, size_t length) {
    struct account account = {{0}, 0};
    if (length > sizeof account.name) return 0;
    memcpy(account.name, name, length);
    return account.is_admin;
}
