// planted_delete_array.cpp, corrected.
// RUN: --entry start
int start(unsigned count) {
    if (count == 0 || count > 4) return 0;
    int *values = new int[count]();
    int first = values[0];
    delete[] values;
    return first;
}
