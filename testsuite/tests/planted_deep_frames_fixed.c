// planted_deep_frames.c, corrected.
// RUN: --entry start --budget 20s
static int descend(unsigned depth) {
    volatile char scratch[60000];
    scratch[0] = 1;
    return depth ? scratch[0] + descend(depth - 1) : 0;
}

int start(unsigned depth) { return depth > 100 ? 0 : descend(depth); }
