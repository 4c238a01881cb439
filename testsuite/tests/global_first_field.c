// Clang gives a global and its first field one address; the field has bounds all the same.
// RUN: --entry start

#include <string.h>

static struct { char name[8]; int privileged; } account = {"root", 0};

void start(unsigned char length, unsigned char choice) {
    if (choice == 1 && length <= sizeof account) memset(&account, 0, length);
    if (choice == 2 && length <= sizeof account.name) memset(account.name, 'x', length);
    if (choice == 3 && length <= sizeof account) memset(account.name, 'x', length); // FINDING: 152
}
