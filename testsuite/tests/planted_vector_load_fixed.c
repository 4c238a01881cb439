// planted_vector_load.c, corrected.
// RUN: --entry start -- -msse3
#include <pmmintrin.h>

int start(void) {
    char bytes[16] = {0};
    return _mm_cvtsi128_si32(_mm_lddqu_si128((const __m128i *)bytes));
}
