// planted_division_overflow.c, corrected.
// RUN: --entry start
int start(int total, int parts) {
    if (parts <= 0) return 0;
    return total % parts;
}
