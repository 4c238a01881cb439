// Only a pointer that the path has shown to be null is a fault.
// METADATA: start.yaml
// FLAG: 153,2 200,1
// ENV: run_defaults
#include <stdlib.h>

struct entry { long padding[4]; int value; };

int start(struct entry *untested, struct entry *tested, int how) {
    if (untested->value == 3) exit(200);
    struct entry *never_set = NULL;
    if (how == 1) return never_set->value;
    if (!tested && how == 2) return tested->value;
    return 0;
}
