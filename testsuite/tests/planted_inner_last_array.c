// A copy past the last array of a struct that another field follows.
// RUN: --entry start
#include <string.h>

struct name { int length; char text[8]; };
struct account { struct name name; int is_admin; };

int start(const char *text) {
    struct account account = {0};
    if (strlen(text) > 10) return 0;
    strcpy(account.name.text, text); // FINDING: 152
    return account.is_admin;
}
