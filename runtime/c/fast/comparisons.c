/* Logs the operands of a run's comparisons. Only the executable without checkers calls these hooks. */
#include "server.h"

#include <string.h>

enum { RING = 1 << 16, SITE_BITS = 20, SEEN_BITS = 14, MOST_FOR_A_SITE = 8, MOST_FOR_A_SWITCH = 3, BOTH_OUTCOMES = 3 };

/* A comparison, or with `cases` all those of one `switch`. Its value is then the second operand. */
struct logged {
    uint64_t site;
    const int64_t *cases;
    uint32_t case_count;
    struct ucsan_fast_comparison comparison;
};

/* The last comparisons of a run matter most, since they are what stopped it. */
static struct logged ring[RING];
static uint64_t logged;
/* For each site, a bit for each outcome that any run has had. */
static uint8_t *outcomes;

void __ucsan_start_comparisons(void) { outcomes = __ucsan_map_across_forks(1 << SITE_BITS); }

static uint8_t *outcomes_of(uint64_t site, uint32_t which_case) { return &outcomes[scatter(site << 16 ^ which_case, SITE_BITS)]; }

static struct logged *append(uint64_t site, uint32_t flags) {
    struct logged *next = &ring[logged++ % RING];
    *next = (struct logged){.site = site, .comparison.flags = flags};
    return next;
}

static void set_number(struct ucsan_fast_comparison *comparison, int side, int64_t number) {
    __builtin_memcpy(comparison->operands[side], &number, sizeof number);
    comparison->lengths[side] = sizeof number;
}

#define CALLER ((uint64_t)__builtin_return_address(0))

void __ucsan_compare_numbers(int64_t first, int64_t second, uint32_t flags, uint32_t outcome) {
    if (!__ucsan_running) return;
    *outcomes_of(CALLER, 0) |= 1 << outcome;
    if (first == second && !(flags & UCSAN_FAST_ORDERED)) return;
    struct ucsan_fast_comparison *comparison = &append(CALLER, flags)->comparison;
    set_number(comparison, 0, first);
    set_number(comparison, 1, second);
}

void __ucsan_compare_cases(int64_t value, const int64_t *cases, uint32_t count) {
    if (!__ucsan_running) return;
    for (uint32_t i = 0; i < count; i++)
        if (cases[i] == value) *outcomes_of(CALLER, i) = BOTH_OUTCOMES;
    struct logged *next = append(CALLER, UCSAN_FAST_CONSTANT);
    next->cases = cases;
    next->case_count = count;
    set_number(&next->comparison, 1, value);
}

/* Before a call of `memcmp` or its kin. With `terminated`, a zero ends each operand. */
void __ucsan_compare_text(const char *first, uint64_t first_limit, const char *second, uint64_t second_limit, uint32_t terminated) {
    if (!__ucsan_running) return;
    struct ucsan_fast_comparison *comparison = &append(CALLER, UCSAN_FAST_TEXT)->comparison;
    const char *texts[] = {first, second};
    uint64_t limits[] = {first_limit, second_limit};
    for (int side = 0; side < 2; side++) {
        size_t limit = least(limits[side], UCSAN_FAST_OPERAND);
        comparison->lengths[side] = terminated ? strnlen(texts[side], limit) : limit;
        memcpy(comparison->operands[side], texts[side], comparison->lengths[side]);
    }
    bool is_equal = memcmp(comparison->operands[0], comparison->operands[1], UCSAN_FAST_OPERAND) == 0;
    *outcomes_of(CALLER, 0) |= 1 << is_equal;
    logged -= is_equal;
}

static uint64_t digest(const struct logged *entry) {
    uint64_t words[sizeof entry->comparison.operands / sizeof(uint64_t)], sum = entry->site;
    __builtin_memcpy(words, entry->comparison.operands, sizeof words);
    for (size_t i = 0; i < COUNT(words); i++) sum = (sum << 23 | sum >> 41) * 0xff51afd7ed558ccdu ^ words[i];
    return sum;
}

/* Ships the newest few distinct comparisons of each site that is open, or of each that is not. */
static uint32_t ship(uint32_t count, bool open) {
    static uint8_t taken[1 << SEEN_BITS];
    static uint16_t seen[1 << SEEN_BITS];
    memset(taken, 0, sizeof taken);
    memset(seen, 0, sizeof seen);
    for (uint64_t age = 1; age <= least(logged, RING) && count < UCSAN_FAST_COMPARISONS; age++) {
        const struct logged *entry = &ring[(logged - age) % RING];
        uint8_t *of_site = &taken[scatter(entry->site, SEEN_BITS)];
        if (*of_site >= (entry->cases ? MOST_FOR_A_SWITCH : MOST_FOR_A_SITE)) continue;
        uint32_t mark = scatter(digest(entry), SEEN_BITS + 15);
        uint16_t *slot = &seen[mark >> 15];
        if (*slot == (uint16_t)(mark | 1 << 15)) continue;
        *slot = mark | 1 << 15;
        ++*of_site;
        for (uint32_t i = 0; i < (entry->cases ? entry->case_count : 1) && count < UCSAN_FAST_COMPARISONS; i++) {
            if ((*outcomes_of(entry->site, i) != BOTH_OUTCOMES) != open) continue;
            struct ucsan_fast_comparison *shipped = &SHARED->comparisons[count++];
            *shipped = entry->comparison;
            if (entry->cases) set_number(shipped, 0, entry->cases[i]);
            if (open) shipped->flags |= UCSAN_FAST_OPEN;
        }
    }
    return count;
}

void __ucsan_ship_comparisons(void) {
    if (!logged) return;
    SHARED->comparison_count = ship(ship(0, true), false);
    logged = 0;
}
