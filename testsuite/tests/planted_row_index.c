// A column past the end of a row.
// RUN: --entry start
int start(unsigned row, unsigned column) {
    int cells[4][4] = {0};
    if (row > 2 || column > 4) return 0;
    return cells[row][column]; // FINDING: 152
}
