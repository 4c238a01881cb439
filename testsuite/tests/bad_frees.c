// Freeing twice, or freeing what is not the start of a heap block.
// METADATA: start.yaml
// FLAG: 156,1 158,2
// ENV: run_defaults
#include <stdlib.h>

void start(int how) {
    char local[8], *block = malloc(8), *stack = local;
    if (how == 1) free(block);
    if (how == 2) free(block + 1);
    if (how == 3) free(stack);
    free(block);
    free(NULL);
}
