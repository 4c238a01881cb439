// A stub fills what was uninitialised behind its pointer arguments, and changes nothing else.
// METADATA: start.yaml
// FLAG: 200
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

void query(int *result, int *kept);

void start(void) {
    int result, kept = 4;
    query(&result, &kept);
    if (kept != 4) exit(199);
    if (result == 606) exit(200);
}
