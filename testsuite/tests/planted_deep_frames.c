// Each frame fits on the stack, but not so many of them.
// RUN: --entry start --budget 20s
static int descend(unsigned depth) {
    volatile char scratch[60000];
    scratch[0] = 1;
    return depth ? scratch[0] + descend(depth - 1) : 0; // FINDING: 181
}

int start(unsigned depth) { return depth > 150 ? 0 : descend(depth); }
