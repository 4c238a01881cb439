// A real function pointer is called. An input one, or one to a stub, gives input. A null one is a fault.
// METADATA: indirect_calls.yaml
// FLAG: 200,1 201,1 202,1 153,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

struct operations { int (*read)(int); };
int twice(int x) { return 2 * (x & 0xff); }
int unlisted(int x) { exit(199); }

void start(struct operations *operations, int x) {
    int (*real)(int) = twice, (*stub)(int) = unlisted, (*none)(int) = 0;
    if (real(x) == 7) exit(199);
    if (real(x) == 84) exit(200);
    if (operations->read(1) == 55) exit(201);
    if (stub(1) == 66) exit(202);
    if (none(1) == 77) exit(203);
}
