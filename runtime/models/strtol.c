/* Integers from text. There is one path for each length, whatever mix of spaces, sign and digits. */
#include <errno.h>

static unsigned base_after_zero(char c, int is_c23) { return (c | 32) == 'x' ? 16 : is_c23 && (c | 32) == 'b' ? 2 : 8; }

/* Reads at most `most` characters. `is_c23` allows the prefix `0b`. */
void MODEL(_integer)(const char *text, size_t most, unsigned base, int is_c23, struct integer *read) {
    *read = (struct integer){0};
    /* Enough for a sign, a prefix and one digit more than fits. */
    size_t symbolic = base == 2 ? 66 : base >= 10 ? 22 : 34;
    /* `largest` bounds the magnitude, so that only long numbers are tested for overflow. */
    uint64_t largest = 0;
    int begun = 0, has_digit = 0, lone_zero = 0, may_prefix = base == 16 || base == 0 || (base == 2 && is_c23);
    for (size_t i = 0; i < most; i++) {
        unsigned c = (unsigned char)text[i];
        int numeral = BETWEEN(c, '0', '9');
        if (base == 0 && GOES_ON(numeral, i, symbolic)) {
            base = c != '0' ? 10 : i + 1 < most ? base_after_zero(text[i + 1], is_c23) : 8;
            may_prefix = base == 16 || base == 2;
        }
        uint64_t digit = c - '0';
        int is_digit = digit < base;
        if (base > 10) {
            is_digit = numeral | BETWEEN(c | 32, 'a', 'a' + base - 11);
            digit = SELECT(numeral, digit, (c | 32) - 'a' + 10);
        }
        int sign = (begun ^ 1) & ((c == '-') | (c == '+'));
        int skipped = sign | ((begun ^ 1) & IS_SPACE(c));
        if (may_prefix) {
            skipped |= lone_zero & ((c | 32) == (base == 2 ? 'b' : 'x'));
            lone_zero = (has_digit ^ 1) & (c == '0');
        }
        if (!GOES_ON(is_digit | skipped, i, symbolic)) break;
        digit = SELECT(is_digit, digit, 0);
        if (base && (__builtin_mul_overflow(largest, base, &largest) || __builtin_add_overflow(largest, base - 1, &largest))) {
            uint64_t limit = UINT64_MAX / base;
            largest = UINT64_MAX;
            read->overflow |= (read->magnitude > limit) | ((read->magnitude == limit) & (digit > UINT64_MAX % base));
        }
        read->magnitude = read->magnitude * base + digit;
        read->length = SELECT(is_digit, i + 1, read->length);
        read->negative |= sign & (c == '-');
        has_digit |= is_digit;
        begun |= sign | is_digit;
    }
}

static int parse(const char *text, char **end, int base, int is_c23, struct integer *read) {
    if ((base < 0) | (base == 1) | (base > 36)) {
        ERRNO = EINVAL;
        return 0;
    }
    MODEL(_integer)(text, SIZE_MAX, __model_concretise(base), is_c23, read);
    if (end) *end = (char *)text + __model_concretise(read->length);
    return 1;
}

static uint64_t finish(const struct integer *read, int overflow, uint64_t limit) {
    ERRNO = SELECT(overflow, ERANGE, ERRNO);
    return SELECT(overflow, limit, SELECT(read->negative, -read->magnitude, read->magnitude));
}

static unsigned long parse_unsigned(const char *text, char **end, int base, int is_c23) {
    struct integer read;
    return parse(text, end, base, is_c23, &read) ? finish(&read, read.overflow, UINT64_MAX) : 0;
}

static long parse_signed(const char *text, char **end, int base, int is_c23) {
    struct integer read;
    if (!parse(text, end, base, is_c23, &read)) return 0;
    uint64_t limit = (uint64_t)INT64_MAX + read.negative;
    return finish(&read, read.overflow | (read.magnitude > limit), limit);
}

unsigned long MODEL(strtoul)(const char *text, char **end, int base) { return parse_unsigned(text, end, base, 0); }
unsigned long MODEL(__isoc23_strtoul)(const char *text, char **end, int base) { return parse_unsigned(text, end, base, 1); }
long MODEL(strtol)(const char *text, char **end, int base) { return parse_signed(text, end, base, 0); }
long MODEL(__isoc23_strtol)(const char *text, char **end, int base) { return parse_signed(text, end, base, 1); }
long MODEL(atol)(const char *text) { return MODEL(strtol)(text, NULL, 10); }
int MODEL(atoi)(const char *text) { return MODEL(strtol)(text, NULL, 10); }
