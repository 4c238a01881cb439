// A harness checks that memory is allocated, initialised or freed. Only the untrue claims fail.
// METADATA: start.yaml
// FLAG: 150,1 151,1 152,1 171,1 200,1
// ENV: run_defaults
#include <stdlib.h>
#include <ucsan.h>

void start(int how) {
    int *block = malloc(2 * sizeof *block);
    block[0] = 1;
    assert_allocated(block, 8, 1);
    assert_init(block, 4, 2);
    if (how == 1) assert_allocated(block, 9, 3);
    if (how == 2) assert_init(block, 8, 4);
    if (how == 3) assert_freed(block, 5);
    free(block);
    assert_freed(block, 6);
    if (how == 4) assert_allocated(block, 1, 7);
    exit(200);
}
