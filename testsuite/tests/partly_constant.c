// An aggregate with constant and symbolic fields keeps each as it is.
// METADATA: partly_constant.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
#include <stdlib.h>

struct result { long code; long value; };

__attribute__((noinline)) struct result make(long value) {
    return (struct result){7, value ^ 0xff};
}

void start(long value) {
    volatile struct result result = make(value);
    if (result.code != 7) exit(199);
    if (result.value == 0x1234) exit(200);
}
