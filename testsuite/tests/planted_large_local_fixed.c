// planted_large_local.c, corrected.
// RUN: --entry start
int start(unsigned long size) {
    if (size == 0 || size > 64) return 0;
    char scratch[size];
    scratch[0] = 1;
    return scratch[0];
}
