// planted_aliased.c, corrected.
// RUN: --entry start
#include <stdlib.h>

struct text { char *bytes; };

char start(struct text *to, const struct text *from) {
    if (to == from) return 0;
    if (!from->bytes) return 0;
    free(to->bytes);
    return from->bytes[0];
}
