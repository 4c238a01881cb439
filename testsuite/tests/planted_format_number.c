// A number is given for `%s`.
// RUN: --entry start
#include <stdio.h>

int start(long handle) {
    char text[4];
    if (handle < 100 || handle > 200) return printf("%.1s", (const char *)(handle + 1));
    return snprintf(text, sizeof text, "%s", handle); // FINDING: 153
}
