// A signed index that is only tested from above.
// RUN: --entry start
int start(int index) {
    int squares[5] = {0, 1, 4, 9, 16};
    if (index >= 5) return -1;
    return squares[index]; // FINDING: 152
}
