// Every case is reached, also one that shares its block with `default`.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204
// ABSENT: 199
#include <stdlib.h>

void start(long key) {
    switch (key) {
    case -1: exit(200);
    case 1L << 40: exit(201);
    case 3:
    case 4:
        if (key == 4) exit(202);
        break;
    case 9:
    default:
        if (key == 3) exit(199);
        if (key == 9) exit(203);
        if (key == 10) exit(204);
    }
}
