// planted_inner_last_array.c, corrected.
// RUN: --entry start
#include <string.h>

struct name { int length; char text[8]; };
struct account { struct name name; int is_admin; };

int start(const char *text) {
    struct account account = {0};
    if (strlen(text) > 7) return 0;
    strcpy(account.name.text, text);
    return account.is_admin;
}
