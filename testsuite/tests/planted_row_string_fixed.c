// planted_row_string.c, corrected.
// RUN: --entry start
#include <string.h>

int start(const char *name) {
    char names[4][8] = {0};
    if (strlen(name) > 7) return 0;
    strcpy(names[0], name);
    return names[1][0];
}
