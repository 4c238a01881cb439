// Assembly that is empty or swaps bytes neither ends the path nor loses the value.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
#include <stdlib.h>

void start(unsigned x, unsigned y) {
    __asm__ volatile("" ::: "memory");
    __asm__ volatile("" : "+r"(x));
    if (x == 0xfeed) exit(200);
    __asm__("bswap %0" : "+r"(y));
    if (y == 0x01020304) exit(201);
}
