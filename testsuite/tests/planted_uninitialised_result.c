// An uninitialised number that is only returned.
// RUN: --entry start
int start(int mode) {
    int result;
    if (mode < 0) return -1;
    if (mode == 1) result = 5;
    return result; // FINDING: 150
}
