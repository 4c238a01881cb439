// planted_vector_mask.c, corrected.
// RUN: --entry start
#include <emmintrin.h>

int start(void) {
    char bytes[4];
    _mm_maskmoveu_si128(_mm_set1_epi8(1), _mm_set_epi32(0, 0, 0, -1), bytes);
    return bytes[3];
}
