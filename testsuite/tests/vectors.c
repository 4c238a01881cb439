// The lanes of a vector stay apart through arithmetic and shuffles.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
#include <stdlib.h>

typedef unsigned four __attribute__((vector_size(16)));

void start(const four *input) {
    four scaled = *input * (four){2, 3, 4, 5} + 1;
    volatile four reversed = __builtin_shufflevector(scaled, scaled, 3, 2, 1, 0);
    if (reversed[3] == 8) exit(199);
    if (reversed[0] == 51 && reversed[2] == 100) exit(200);
}
