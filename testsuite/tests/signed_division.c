// Signed division by a constant rounds towards zero.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
// ABSENT: 199
#include <stdlib.h>

void start(int x) {
    volatile int quarter = x / 4, seventh = x / -7, rest = x % 8;
    if (x == -3 && quarter != 0) exit(199);
    if (x < 0 && rest > 0) exit(199);
    if (quarter == -5 && rest == -7) exit(200);
    if (seventh == 1000 && x % 7 == -6) exit(201);
}
