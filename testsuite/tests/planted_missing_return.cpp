// A path that ends without a result.
// RUN: --entry start
int start(int sign) {
    if (sign > 0) return 1;
    if (sign < 0) return -1;
} // FINDING: 180
