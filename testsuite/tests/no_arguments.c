// An entry with no arguments runs once.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1
#include <stdlib.h>

void start(void) {
    exit(200);
}
