// A freed block stays dead when its address could be used again, and after realloc.
// METADATA: start.yaml
// FLAG: 151,2
// ENV: run_defaults
#include <stdlib.h>

int start(int how) {
    int *old = calloc(4, sizeof *old);
    if (how == 5) {
        free(old);
        int *fresh = calloc(4, sizeof *fresh);
        return *fresh + *old;
    }
    int *moved = realloc(old, 4000);
    return how == 6 ? old[1] : moved[1];
}
