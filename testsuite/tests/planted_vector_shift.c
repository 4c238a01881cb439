// An overflow behind a shift of a vector.
// RUN: --entry start
#include <emmintrin.h>

void start(int value) {
    volatile char table[4];
    if (_mm_cvtsi128_si32(_mm_slli_epi32(_mm_set1_epi32(value), 3)) == 0x12345678) table[4] = 1; // FINDING: 152
}
