// The solver asks for no more iterations than the limit allows, however large the count could be.
// This tests UCSan's limit of ten iterations, which does not grow.
// METADATA: start.yaml
// FLAG: 200,1
// ABSENT: 121 123
#include <stdlib.h>

void start(unsigned long count) {
    unsigned long done = 0;
    while (done != count) done++;
    if (done == 8) exit(200);
}
