// An allocation of input size is made just too small, and is never made gigantic by accident.
// METADATA: start.yaml
// FLAG: 152,1 200,1 201,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

void start(size_t size) {
    char *block = malloc(size);
    if (!block) {
        if (size <= 64 << 20) exit(199);
        exit(201);
    }
    if (size > 1000) {
        block[size - 1] = 1;
        exit(200);
    }
    block[24] = 1;
    free(block);
}
