// A divisor that no branch leads to zero.
// RUN: --entry start
unsigned start(unsigned total, unsigned parts) {
    return total / ((parts * 3 + 7)); // FINDING: 154
}
