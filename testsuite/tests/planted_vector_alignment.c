// An aligned load from any element.
// RUN: --entry start
#include <xmmintrin.h>

float start(unsigned i) {
    _Alignas(16) float values[16] = {0};
    if (i > 8) return 0;
    return _mm_cvtss_f32(_mm_load_ps(values + i)); // FINDING: 165
}
