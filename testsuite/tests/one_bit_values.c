// Truth values survive extension, negation and arithmetic.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
// ABSENT: 199
#include <stdlib.h>

void start(int a, int b, int c) {
    volatile int mask = -(a == 17), sum = (a > 5) + (b > 6) + (c > 7);
    volatile _Bool differ = (a == 1) ^ !(b != 2);
    struct { signed int bit : 1; } field = {c == 40};
    if (mask == 1 || sum > 3 || field.bit == 1) exit(199);
    if (mask == -1 && sum == 3) exit(200);
    if (differ && a != 1) exit(201);
    if (field.bit == -1) exit(202);
}
