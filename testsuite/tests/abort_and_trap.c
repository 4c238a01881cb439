// Failed assertions and aborts are one kind of ending, and traps another.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 171,2 180,1
#include <assert.h>
#include <stdlib.h>

void start(int x) {
    assert(x != 1234);
    if (x == 77) abort();
    if (x == 88) __builtin_trap();
}
