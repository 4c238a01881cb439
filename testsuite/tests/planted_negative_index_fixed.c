// planted_negative_index.c, corrected.
// RUN: --entry start
int start(int index) {
    int squares[5] = {0, 1, 4, 9, 16};
    if (index < 0 || index >= 5) return -1;
    return squares[index];
}
