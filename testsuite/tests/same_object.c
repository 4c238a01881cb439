// Two arguments that the program compares are tried both apart and as one object.
// This needs UCSan's rules: with the defaults of `run`, the two are also made to overlap in part.
// METADATA: start.yaml
// FLAG: 200 201
// ABSENT: 199
// ENV: trace_bounds
#include <stdlib.h>

void start(int *first, int *second) {
    *first = 1;
    *second = 2;
    if (first == second) exit(*first == 2 ? 200 : 199);
    exit(*first == 1 ? 201 : 199);
}
