// A copy past the last array of a parameter's struct.
// RUN: --entry start
#include <string.h>

struct user { int id; char name[16]; };

void start(struct user *user) {
    strcpy(user->name, "a name that is far too long"); // FINDING: 152
}
