// How far a pointer is from the next aligned address is input.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
#include <stdint.h>
#include <stdlib.h>

void start(char *pointer) {
    char *aligned = (char *)(((uintptr_t)pointer + 7) & ~7ul);
    if (*aligned != 5) return;
    if (aligned - pointer == 3) exit(*aligned == 5 ? 200 : 199);
    if (aligned - pointer > 7) exit(199);
}
