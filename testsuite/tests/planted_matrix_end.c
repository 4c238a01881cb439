// The index is one past the last cell of a matrix.
// RUN: --entry start
double start(const double *cells, int rows, int cols) {
    if (rows < 1 || rows > 3 || cols < 1 || cols > 3) return 0;
    return cells[(rows - 1) * cols + cols]; // FINDING: 152
}
