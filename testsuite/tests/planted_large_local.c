// An array of any length on the stack.
// RUN: --entry start
int start(unsigned long size) {
    if (size == 0) return 0;
    char scratch[size];
    scratch[0] = 1; // FINDING: 181
    return scratch[0];
}
