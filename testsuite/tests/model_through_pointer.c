// A library function is modelled also when it is called through its address.
// METADATA: start.yaml
// FLAG: 152,1 200,1
// ENV: run_defaults
#include <stdlib.h>
#include <string.h>

void start(const char *input, int overflow) {
    void *(*allocate)(size_t) = malloc;
    void *(*copy)(void *, const void *, size_t) = memcpy;
    char *block = allocate(4);
    copy(block, input, 4);
    if (block[3] == 'k') exit(200);
    if (overflow == 2) block[4] = 0;
}
