// A number that is too large for an `int` becomes a negative index.
// RUN: --entry start
int start(double x) {
    static int counts[10];
    if (x < 0) return 0;
    int i = (int)x;
    return i >= 10 ? 0 : counts[i]; // FINDING: 152
}
