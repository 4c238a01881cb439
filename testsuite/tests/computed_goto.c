// Input chooses where a computed goto leads, by a table of addresses or of offsets.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
// ABSENT: 199
#include <stdlib.h>

void start(unsigned char first, unsigned char second, unsigned value) {
    static const void *const steps[] = {&&add, &&twice, &&flip, &&done};
    static const int ends[] = {&&even - &&even, &&odd - &&even};
    unsigned char program[] = {first & 3, second & 3, 3}, *next = program;
    unsigned seen = 0;
    goto *steps[*next++];
add:
    value += 7, seen = seen * 4 + 1;
    goto *steps[*next++];
twice:
    value *= 2, seen = seen * 4 + 2;
    goto *steps[*next++];
flip:
    value ^= 0x55, seen = seen * 4 + 3;
    goto *steps[*next++];
done:
    if (seen != 2 * 4 + 3) return;
    if (value == 1000) exit(199);
    goto *(&&even + ends[first >> 7]);
even:
    if (value == 1001) exit(200);
    return;
odd:
    if (value == 2001) exit(201);
}
