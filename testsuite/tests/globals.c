// A writable global is input; a constant, or a pointer that has a value, is not.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1 201,1 202,1
// ABSENT: 199
#include <stdlib.h>

int level = 3;
static struct { char open; long *size; } state;
extern int defined_nowhere;
static const int limits[2] = {1, 2};
const int *chosen = &limits[1];

void start(void) {
    if (chosen != &limits[1] || *chosen != 2) exit(199);
    if (level == 1000) exit(200);
    if (state.open && state.size && *state.size == -1) exit(201);
    if (defined_nowhere == 8) exit(202);
}
