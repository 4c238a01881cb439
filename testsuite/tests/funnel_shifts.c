// Rotations and byte swaps, by fixed and by input amounts.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
#include <stdlib.h>

void start(unsigned x, unsigned y, unsigned char by) {
    if (__builtin_rotateleft32(x, 5) == 0x12345678) exit(200);
    if (x == 0x000000f1 && __builtin_rotateright32(x, by) == 0x1000000f) exit(201);
    if ((x << 8 | __builtin_bswap32(y) >> 24) == 0xcafe42) exit(202);
}
