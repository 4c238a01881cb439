// A run that never ends costs only itself.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 121,1 200,1
#include <stdlib.h>

void start(int x) {
    if (x == 1)
        for (volatile int spin = 0;; spin ^= 1) {}
    if (x == 2) exit(200);
}
