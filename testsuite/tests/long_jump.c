// Input survives a longjmp, and the frames that it skips leave nothing stale behind.
// METADATA: long_jump.yaml
// FLAG: 200 201
// ENV: trace_bounds
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf handler;

__attribute__((noinline)) void fail_on(int x) {
    volatile char scratch[32] = {0};
    if (x > 100) longjmp(handler, scratch[31] + 1);
}

void start(volatile int x) {
    if (setjmp(handler)) {
        fail_on(0);
        if (x == 4242) exit(200);
        return;
    }
    fail_on(x);
    if (x == 42) exit(201);
}
