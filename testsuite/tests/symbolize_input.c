// A harness makes its own memory input, which starts from what it held.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1 201,1
#include <stdlib.h>
#include <ucsan.h>

void start(void) {
    struct { int a, b; } value = {1, 2};
    __ucsan_symbolize_input(&value, sizeof value, 1);
    if (value.a == 50 && value.b == 2) exit(200);
    if (value.b == 60) exit(201);
}
