// planted_zero_divisor.c, corrected.
// RUN: --entry start
unsigned start(unsigned total, unsigned parts) {
    return total / ((parts * 3 + 7) | 1);
}
