// With no_enlarge, a lazy object has the size of its type.
// METADATA: start.yaml
// FLAG: 152,1 200,1
// ENV: trace_bounds no_enlarge
#include <stdlib.h>

struct point { int x, y; };

int start(struct point *point) {
    if (point->y == 2) exit(200);
    return point->x == 1 ? point[1].x : 0;
}
