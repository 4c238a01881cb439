// Each integer type is input, with its own width and sign.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1 201,1 202,1
// ABSENT: 199
#include <stdlib.h>

enum colour { RED, GREEN = 77 };

void start(signed char a, unsigned char b, short c, unsigned short d, int e, unsigned f, long g,
           unsigned long long h, _Bool i, enum colour j) {
    if (a > 127 || b > 255 || c < -32768 || d > 65535) exit(199);
    if (a == -5 && b == 250 && c == -30000 && d == 60000) exit(200);
    if (e == -7 && f == 4000000000u && g == -(1L << 40) && h == ~0ULL - 1) exit(201);
    if (i && j == GREEN) exit(202);
}
