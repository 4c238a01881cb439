/* Prints a checksum of each operation over all pairs of awkward numbers. */
#include <emmintrin.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef unsigned __int128 wide;
typedef int8_t bytes __attribute__((vector_size(8)));

static const uint64_t numbers[] = {0, 1, 2, 31, 0x7f, 0x80, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff, 1ul << 32,
                                   0x123456789abcdef0, INT64_MAX, 1ul << 63, -2ul, -1ul};
static const double reals[] = {0, -0.0, 1, -1.5, 1e-310, -1e-310, 1e-40, 255.5, 3e9, -3e9, 1e300, INFINITY, -INFINITY, NAN, 7, -7};

static uint64_t bits(double real) {
    uint64_t result;
    memcpy(&result, &real, sizeof result);
    return real == real ? result : 1;
}

#define SHOW(expression)                                                                                     \
    {                                                                                                        \
        uint64_t sum = 0;                                                                                    \
        for (int i = 0; i < 256; i++) {                                                                      \
            uint64_t a = numbers[i / 16], b = numbers[i % 16];                                               \
            double x = reals[i / 16], y = reals[i % 16];                                                     \
            sum = (sum ^ (uint64_t)(expression)) * 0x100000001b3 + (sum >> 29);                              \
            (void)a, (void)b, (void)x, (void)y;                                                              \
        }                                                                                                    \
        printf("%s %lx\n", #expression, sum);                                                                \
    }

#define CHECKED(operation, type, a, b) SHOW(({ type r; __builtin_##operation##_overflow((type)(a), (type)(b), &r) + 2 * (uint64_t)r; }))
#define OVERFLOWS(type, a, b) CHECKED(add, type, a, b) CHECKED(sub, type, a, b) CHECKED(mul, type, a, b)
#define PAIR(operation) SHOW(operation((int)a, (int)b)) SHOW(operation(a, b))

int main(void) {
    SHOW(__builtin_bswap16(a)) SHOW(__builtin_bswap32(a)) SHOW(__builtin_bswap64(a)) SHOW(__builtin_bitreverse32(a))
    SHOW(__builtin_popcount(a)) SHOW(__builtin_popcountg((wide)a << 64 | b)) SHOW(__builtin_popcountg((unsigned _BitInt(23))a))
    SHOW(__builtin_clzg(a, 64)) SHOW(__builtin_clzg((uint8_t)a, 8)) SHOW(__builtin_ctzg(a, 64)) SHOW(__builtin_ctzg((uint32_t)a, 32))
    SHOW(__builtin_rotateleft8(a, b)) SHOW(__builtin_rotateleft64(a, b)) SHOW(__builtin_rotateright32(a, b))
    OVERFLOWS(int, a, b) OVERFLOWS(unsigned, a, b) OVERFLOWS(long, a, b) OVERFLOWS(uint64_t, a, b)
    OVERFLOWS(wide, (wide)a << 64 | a, b) OVERFLOWS(__int128, (wide)a << 64, (long)b) OVERFLOWS(__int128, (long)a, (wide)b << 64)
    PAIR(__builtin_elementwise_min) PAIR(__builtin_elementwise_max) SHOW(__builtin_elementwise_abs((int)a))
    PAIR(__builtin_elementwise_add_sat) PAIR(__builtin_elementwise_sub_sat)
    SHOW(__builtin_reduce_add((bytes)a)) SHOW(__builtin_reduce_max((bytes)a)) SHOW(__builtin_reduce_xor((bytes)a))
    SHOW((bytes)a + (bytes)b) SHOW((bytes)a < (bytes)b) SHOW(((bytes)a)[b & 7])
    SHOW(_mm_movemask_epi8(_mm_shuffle_epi32(_mm_set_epi64x(a, b), 0x1b)))
    SHOW(bits(fabs(x))) SHOW(bits(copysign(x, y))) SHOW(bits(x * y + 1)) SHOW(bits(fmin(x, y) + 0.0)) SHOW(bits(fmax(x, y) + 0.0))
    SHOW(x > y) SHOW(x >= y) SHOW(x != y) SHOW(isunordered(x, y)) SHOW(islessgreater(x, y))
    SHOW(isnan(x)) SHOW(isnormal(x)) SHOW(isfinite((float)x)) SHOW(__builtin_isfpclass(x, 0x134)) SHOW(__builtin_isfpclass((float)x, 0x2ca))
}
