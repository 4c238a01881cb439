// A string that runs on into the next row.
// RUN: --entry start
#include <string.h>

int start(const char *name) {
    char names[4][8] = {0};
    if (strlen(name) > 12) return 0;
    strcpy(names[0], name); // FINDING: 152
    return names[1][0];
}
