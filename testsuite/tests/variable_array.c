// An array of input size has exactly that size.
// METADATA: start.yaml
// FLAG: 152,1 200
// ENV: run_defaults
#include <stdlib.h>

void start(unsigned char count) {
    if (count == 0 || count > 40) return;
    volatile int values[count];
    values[count - 1] = 1;
    if (count == 33) exit(200);
    if (count > 5) values[count] = 2;
}
