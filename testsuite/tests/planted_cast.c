// A cast to a type that is larger than the object.
// RUN: --entry start
#include <stdlib.h>

struct shape { int kind; };
struct circle { struct shape shape; int radius; };

int start(int kind) {
    struct shape *shape = calloc(1, kind == 3 ? sizeof(struct circle) : sizeof(struct shape));
    if (!shape) return 0;
    int radius = kind >= 3 ? ((struct circle *)shape)->radius : 0; // FINDING: 152
    free(shape);
    return radius;
}
