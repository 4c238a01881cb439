// A pointer may be required to have any value and still be followed, and an integer may become one.
// METADATA: start.yaml
// FLAG: 200,1 201,1 202,1
// ENV: run_defaults
#include <stdlib.h>

void start(int *fixed, int *moved, unsigned long number) {
    if (fixed == (int *)0x1234 && *fixed == 5) exit(200);
    if (moved + 4 == (int *)0x7000 && moved[1] == 6) exit(201);
    if (number && *(short *)number == 7) exit(202);
}
