// Bytes stay symbolic through memcpy, memmove and memset, and memcmp and memchr can be solved.
// METADATA: start.yaml
// FLAG: 200 201 202
// ENV: run_defaults
#include <stdlib.h>
#include <string.h>

void start(const char *input, int fill) {
    char copy[24];
    memcpy(copy, input, 16);
    memmove(copy + 4, copy, 16);
    memset(copy + 20, fill, 4);
    if (memcmp(copy + 12, "deadbeef!!!!", 12) == 0) exit(200);
    if (memchr(input, ':', 8) == input + 5) exit(201);
    if (copy[23] == 'x' && copy[4] == 'y') exit(202);
}
