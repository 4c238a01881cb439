// A read at an input-dependent index is an expression over the whole table.
// METADATA: start.yaml
// FLAG: 200 201
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

static const unsigned short weights[256] = {[3] = 10, [77] = 500, [200] = 41, [255] = 9000};

void start(unsigned char a, unsigned char b, int x) {
    if (weights[a] + weights[b] == 541) exit(200);
    if (weights[a] == 11) exit(199);
    int local[4] = {1, 2, x, 4};
    if (local[b & 3] == 31337) exit(201);
}
