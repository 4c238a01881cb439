// Arguments of one type are also tried as one object, though the program never compares them.
// RUN: --entry start
#include <stdlib.h>

struct text { char *bytes; };

char start(struct text *to, const struct text *from) {
    if (!from->bytes) return 0;
    free(to->bytes);
    return from->bytes[0]; // FINDING: 151
}
