// An intrinsic that loads more than there is.
// RUN: --entry start -- -msse3
#include <pmmintrin.h>

int start(void) {
    char bytes[12] = {0};
    return _mm_cvtsi128_si32(_mm_lddqu_si128((const __m128i *)bytes)); // FINDING: 152
}
