// A stub writes only through those of its pointers that are not to something constant.
// RUN: --entry start
void convert(int count, const int *from, int *to);

int start(void) {
    int from, to;
    convert(1, &from, &to);
    if (to != 5) return 0;
    if (from == 3) return 2; // FINDING: 150
    return 1;
}
