// A lazy object grows upwards and keeps its bytes, up to a limit.
// This tests UCSan's limit on an object's size, which does not grow.
// METADATA: start.yaml
// FLAG: 200,1 124,1
// ENV: trace_bounds
#include <stdlib.h>

void start(char *bytes) {
    if (bytes[0] == 'a' && bytes[100] == 'b' && bytes[9000] == 'c' && bytes[0] + bytes[1] == 100) exit(200);
    if (bytes[0] == 'z' && bytes[50000]) return;
}
