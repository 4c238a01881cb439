// An assumption binds the solver, and does not merely filter what it finds.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1 171,1
// DISCARD: 122
// ABSENT: 199
#include <stdlib.h>
#include <ucsan.h>

void start(unsigned x, unsigned y) {
    assume_cond(x > 1000 && x < 2000, 1);
    if (x == 5) exit(199);
    assume_cond(y == x * 3, 2);
    if (y % 1000 == 333) exit(200);
    assert_cond(y != 4500, 3);
}
