// A branch on an uninitialised value is a fault, and so is following or returning it. Copying it is not.
// METADATA: start.yaml
// FLAG: 150,3
// ENV: run_defaults
#include <stdlib.h>

int start(int how) {
    int local, *heap = malloc(sizeof *heap), *pointer;
    if (how != 1) local = 1;
    int copy = local + 1;
    if (copy == 2) how++;
    if (how == 3) return *pointer;
    return *heap;
}
