// The solver breaks a bound although no branch leads there, on either side.
// METADATA: start.yaml
// FLAG: 152,2
// ENV: run_defaults
#include <stdlib.h>

void start(int above, int below, unsigned safe) {
    int *values = calloc(10, sizeof *values);
    values[safe % 10] = 1;
    if (above >= 0 && above <= 10) values[above] = 2;
    if (below < 10) values[below] = 3;
    free(values);
}
