// A call that cannot return ends the run cleanly.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1
// ABSENT: 199
#include <stdlib.h>

_Noreturn void give_up(const char *why);

void start(int x) {
    if (x == 1) give_up("one");
    if (x == 2) __builtin_unreachable();
    if (x == 1 || x == 2) exit(199);
    if (x == 3) exit(200);
}
