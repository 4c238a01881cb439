// An index past the last array of a struct that is an element of an array.
// RUN: --entry start
struct row { char cells[4]; };

int start(unsigned column) {
    struct row rows[3] = {0};
    if (column > 4) return 0;
    rows[0].cells[column] = 1; // FINDING: 152
    return rows[1].cells[0];
}
