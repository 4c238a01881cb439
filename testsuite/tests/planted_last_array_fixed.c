// planted_last_array.c, corrected.
// RUN: --entry start
#include <string.h>

struct user { int id; char name[16]; };

void start(struct user *user) {
    strcpy(user->name, "fifteen letters");
}
