// planted_row_index.c, corrected.
// RUN: --entry start
int start(unsigned row, unsigned column) {
    int cells[4][4] = {0};
    if (row > 2 || column >= 4) return 0;
    return cells[row][column];
}
