// A pointer keeps its bounds inside aggregates, by value, through memcpy and as an integer.
// METADATA: provenance.yaml
// FLAG: 152,4
// ENV: run_defaults
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct small { volatile char *data; long size; };
struct large { long before[4]; volatile char *data; };

__attribute__((noinline)) struct small wrap(char *data) { return (struct small){data, 8}; }
__attribute__((noinline)) void by_value(struct large large) { large.data[9] = 1; }

void start(int how) {
    char *block = malloc(8);
    if (how == 1) wrap(block).data[8] = 1;
    if (how == 2) by_value((struct large){.data = block});
    if (how == 3) {
        struct large from = {.data = block}, to;
        volatile size_t size = sizeof to;
        memcpy(&to, &from, size);
        to.data[10] = 3;
    }
    if (how == 4) {
        volatile uintptr_t number = (uintptr_t)block + 4;
        ((volatile int *)number)[1] = 4;
    }
}
