// An index past an array that is passed by reference.
// RUN: --entry start
int start(const int (&values)[4], unsigned i) {
    return i > 4 ? 0 : values[i]; // FINDING: 152
}
