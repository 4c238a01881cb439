// planted_float_range.c, corrected.
// RUN: --entry start --budget 2s
static int cells(float share) {
    return (int)share;
}

int start(unsigned char percent, _Bool total) {
    if (percent > 100 || !total) return -1;
    return cells(total ? percent : 0.0f / total);
}
