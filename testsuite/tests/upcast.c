// Under no_upcast, reaching below an input pointer is a fault.
// METADATA: start.yaml
// FLAG: 161,1 200,1
// ENV: trace_bounds no_upcast
#include <stdlib.h>

void start(int *values, int below) {
    if (below && values[-2]) return;
    if (!below && values[2] == 4) exit(200);
}
