// Input decides whether the uninitialised bits of a word are looked at.
// RUN: --entry start
int start(unsigned mask, unsigned shift) {
    union { unsigned word; unsigned char low; } bits;
    bits.low = 0;
    if (bits.word & (mask & 0xff)) return 1;
    if (shift > 31) {
        if (bits.word & mask) return 2; // FINDING: 150
    } else if (bits.word >> shift & 1) { // FINDING: 150
        return 3;
    }
    return 0;
}
