// What the run wrote to a global does not become input again, though the bytes beside it do.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
#include <stdlib.h>

volatile int counter;
volatile struct { int written, untouched; } pair;

void start(void) {
    counter = 7;
    pair.written = 0;
    if (pair.untouched != 3) return;
    if (counter != 7 || pair.written != 0) exit(199);
    exit(200);
}
