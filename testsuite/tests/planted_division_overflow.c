// The least integer divided by -1.
// RUN: --entry start
int start(int total, int parts) {
    if (parts == 0) return 0;
    return total % parts; // FINDING: 155
}
