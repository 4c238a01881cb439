// `delete` of what `new[]` made.
// RUN: --entry start
int start(unsigned count) {
    if (count == 0 || count > 4) return 0;
    int *values = new int[count]();
    int first = values[0];
    delete values; // FINDING: 160
    return first;
}
