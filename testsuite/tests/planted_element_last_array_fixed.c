// planted_element_last_array.c, corrected.
// RUN: --entry start
struct row { char cells[4]; };

int start(unsigned column) {
    struct row rows[3] = {0};
    if (column >= 4) return 0;
    rows[0].cells[column] = 1;
    return rows[1].cells[0];
}
