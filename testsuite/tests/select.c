// A choice without a branch keeps the expressions of its condition and of both its operands.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
// ABSENT: 199
#include <stdlib.h>

void start(unsigned a, unsigned b) {
    volatile unsigned larger = a > b ? a + 1 : b * 3;
    volatile int sign = (int)a < 0 ? -1 : 1;
    if (sign == 0) exit(199);
    if (larger == 0x90000001 && sign == -1 && b == 0) exit(200);
    if (larger == 3000 && a == 0) exit(201);
}
