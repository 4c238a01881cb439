// A length that is input is made just too large, for the source and for the destination.
// METADATA: start.yaml
// FLAG: 152,3
// ENV: run_defaults
#include <string.h>

void start(const char *input, unsigned a, unsigned b, unsigned c) {
    char small[8] = {0}, large[64];
    if (a <= 9) memcpy(small, input, a);
    if (b <= 64) memcpy(large, small, b);
    if (c < 66) memset(large, 0, c);
    if (c <= 8) memmove(large, small, c);
}
