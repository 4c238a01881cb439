// With concrete_globals they keep their initial values, in every run.
// METADATA: start.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: run_defaults concrete_globals
#include <stdlib.h>

int level = 3, runs;

void start(int x) {
    if (level != 3 || ++runs != 1) exit(199);
    if (x > 10 && x < 20 && x % 7 == level) exit(200);
}
