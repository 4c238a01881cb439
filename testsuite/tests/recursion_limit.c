// Recursion that input does not stop ends at the limit.
// This tests UCSan's limit of 20 calls, which does not grow.
// METADATA: recursion_limit.yaml
// FLAG: 125 200,1
#include <stdlib.h>

int depth(const char *text) {
    return *text == ')' ? 0 : 1 + depth(text + 1);
}

void start(const char *text) {
    if (depth(text) == 6) exit(200);
}
