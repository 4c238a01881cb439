// planted_missing_return.cpp, corrected.
// RUN: --entry start
int start(int sign) {
    if (sign > 0) return 1;
    if (sign < 0) return -1;
    return 0;
}
