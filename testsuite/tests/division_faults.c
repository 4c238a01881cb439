// The solver looks for a zero divisor, and for the one quotient that overflows.
// RUN: --entry start

int start(int a, int b, int c, int d) {
    int result = 0;
    if (b >= 0) result ^= a / (b ^ 12); // FINDING: 154
    if (d != 0) result ^= c / d; // FINDING: 155
    if (c > 0) result ^= d % c;
    return result;
}
