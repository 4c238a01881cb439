// A logging hook that nothing defines links, and leaves its arguments symbolic.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
#include <stdlib.h>

void magma_log(const char *bug, int condition);

void start(unsigned x) {
    magma_log("BUG001", x > 100);
    if (x * 2 == 7) exit(199);
    if (x * 3 == 0x1236) exit(200);
}
