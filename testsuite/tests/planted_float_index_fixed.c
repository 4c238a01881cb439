// planted_float_index.c, corrected.
// RUN: --entry start
int start(double x) {
    static int counts[10];
    if (x < 0 || !(x < 1e9)) return 0;
    int i = (int)x;
    return i >= 10 ? 0 : counts[i];
}
