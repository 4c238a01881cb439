// Input survives a longjmp, also as its value, and the frames that it skips leave nothing stale behind.
// METADATA: long_jump.yaml
// FLAG: 200 201 202
// ABSENT: 199
// ENV: run_defaults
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
    static sigjmp_buf other;
    if (x < -100) {
        if (!sigsetjmp(other, 1)) siglongjmp(other, 1);
        return;
    }
    int value = setjmp(handler);
    if (value == 0) longjmp(handler, x * 1000);
    if (value == 77000) exit(202);
    if (x == 0 && value != 1) exit(199);
}
