// planted_uninitialised_result.c, corrected.
// RUN: --entry start
int start(int mode) {
    int result = 0;
    if (mode < 0) return -1;
    if (mode == 1) result = 5;
    return result;
}
