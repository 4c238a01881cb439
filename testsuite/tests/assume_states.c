// A harness gives input pointers a size, contents and an end of life.
// METADATA: start.yaml
// FLAG: 151,1 152,1 200,1
// ENV: run_defaults
#include <stdlib.h>
#include <ucsan.h>

int start(int how, char *sized, char *gone) {
    sized = assume_allocated(sized, 8, 1);
    gone = assume_freed(gone, 2);
    if (how == 1) sized[8] = 1;
    if (how == 2) return gone[0];
    sized[7] = 1;

    char *fresh = malloc(4);
    assume_init(fresh, 4, 3);
    if (fresh[3] == 'x') how++;
    if (how == 30) exit(200);
    return 0;
}
