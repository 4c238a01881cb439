// An index that skips any red zone and lands in another live global.
// RUN: --entry start
static const char first[64] = {1}, second[64] = {2};

int start(long index) {
    if (index != second - first) return second[0];
    return first[index]; // FINDING: 152
}
