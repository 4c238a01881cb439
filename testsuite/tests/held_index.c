// A branch needs another index than the one at which a lazy array of pointers was read.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
#include <stdlib.h>

void start(int **buckets, unsigned key) {
    int *bucket = buckets[key % 200];
    if (bucket && *bucket == 5 && key % 200 == 131) exit(200);
}
