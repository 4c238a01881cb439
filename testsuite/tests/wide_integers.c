// Integers of 80 and 128 bits.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
// ABSENT: 199
#include <stdlib.h>

void start(unsigned long a, unsigned long b, unsigned __int128 *wide) {
    volatile unsigned _BitInt(80) odd = (unsigned _BitInt(80))a << 24 | 0xff;
    if (odd >> 64 == 0xabcd && (a & 0xff) == 0x11) exit(200);
    if ((odd & 1) == 0) exit(199);
    if (b > 1 && (*wide + b) >> 64 == 0x55 && *wide >> 64 == 0x54) exit(201);
}
