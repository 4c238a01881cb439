/* Turns a run's edge counters, and the depth of its stack, into features. */
#include "server.h"

#include <emmintrin.h>
#include <string.h>

enum { VECTOR = sizeof(__m128i), CHUNK = 4 * VECTOR, BAND = 8 * CHUNK, FIRST_DEPTH = 32 << 10 };

/* The pass makes each unit's array a whole number of aligned chunks. */
extern uint8_t __start_ucsan_counters[] __attribute__((weak)), __stop_ucsan_counters[] __attribute__((weak));

static uint32_t list[UCSAN_FAST_COUNTERS];

size_t __ucsan_counter_count(void) { return UCSAN_FAST_DEPTHS + (__stop_ucsan_counters - __start_ucsan_counters); }

/* libFuzzer's buckets. */
static const uint8_t BUCKETS[256] = {
    [2] = 1, [3] = 2, [4 ... 7] = 3, [8 ... 15] = 4, [16 ... 31] = 5, [32 ... 127] = 6, [128 ... 255] = 7,
};

static inline uint64_t zeros_in(__m128i bytes) { return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())); }

static inline bool is_clear(const __m128i *chunk) { return zeros_in(chunk[0] | chunk[1] | chunk[2] | chunk[3]) == 0xffff; }

static inline void clear(__m128i *chunk) { chunk[0] = chunk[1] = chunk[2] = chunk[3] = _mm_setzero_si128(); }

static inline void add(struct features *features, uint32_t feature, uint32_t owner) {
    struct ucsan_fast_feature *known = &SHARED->features[feature];
    list[features->count++] = feature;
    features->unknown += known->owner == 0;
    features->owned += known->owner == owner;
    known->runs += known->runs != UINT32_MAX;
}

/* How many depths the stack has reached, each about 1.4 times the last. Recursion leaves return
   addresses all along its way, so it is enough to look at a narrow band at each, and to clear that. */
static uint32_t take_depths(void) {
    for (uint32_t level = 0; level < UCSAN_FAST_DEPTHS; level++) {
        size_t depth = (size_t)FIRST_DEPTH * (2 + level % 2) / 2 << level / 2;
        char *band = __ucsan_stack + STACK_SIZE - depth;
        bool is_untouched = true;
        for (size_t at = 0; at < BAND; at += CHUNK) is_untouched &= is_clear((__m128i *)(band + at));
        if (is_untouched) return level;
        memset(band, 0, BAND);
    }
    return UCSAN_FAST_DEPTHS;
}

struct features __ucsan_take_features(uint32_t owner) {
    struct features features = {.list = list};
    uint32_t depths = take_depths();
    for (uint32_t level = 0; level < depths; level++) add(&features, level * UCSAN_FAST_BUCKETS, owner);
    for (uint8_t *counters = __start_ucsan_counters; counters < __stop_ucsan_counters; counters += CHUNK) {
        __m128i *chunk = (__m128i *)counters;
        if (is_clear(chunk)) continue;
        uint64_t used = ~(zeros_in(chunk[0]) | zeros_in(chunk[1]) << 16 | zeros_in(chunk[2]) << 32 | zeros_in(chunk[3]) << 48);
        uint32_t first = UCSAN_FAST_DEPTHS + (counters - __start_ucsan_counters);
        for (; used; used &= used - 1) {
            uint32_t index = __builtin_ctzll(used);
            add(&features, (first + index) * UCSAN_FAST_BUCKETS + BUCKETS[counters[index]], owner);
        }
        clear(chunk);
    }
    return features;
}

void __ucsan_clear_counters(void) {
    take_depths();
    memset(__start_ucsan_counters, 0, __stop_ucsan_counters - __start_ucsan_counters);
}
