// Zero divided by zero is no number that an `int` can hold.
// RUN: --entry start --budget 2s
static int cells(float share) {
    return (int)share; // FINDING: 169
}

int start(unsigned char percent, _Bool total) {
    if (percent > 100) return -1;
    return cells(total ? percent : 0.0f / total);
}
