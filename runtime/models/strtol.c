/* Integers from text. There is one path for each length, whatever mix of spaces, sign and digits. */
#include <errno.h>

/* Reads at most `most` characters. */
void MODEL(_integer)(const char *text, size_t most, unsigned base, struct integer *read) {
    *read = (struct integer){0};
    /* Enough for a sign, a prefix and one digit more than fits. */
    size_t symbolic = base == 2 ? 66 : base >= 10 ? 22 : 34;
    /* `largest` bounds the magnitude, so that only long numbers are tested for overflow. */
    uint64_t largest = 0;
    int begun = 0, has_digit = 0, lone_zero = 0, may_prefix = base == 16 || base == 0;
    for (size_t i = 0; i < most; i++) {
        unsigned c = (unsigned char)text[i];
        int numeral = BETWEEN(c, '0', '9');
        if (base == 0 && GOES_ON(numeral, i, symbolic)) {
            base = c != '0' ? 10 : i + 1 < most && (text[i + 1] | 32) == 'x' ? 16 : 8;
            may_prefix = base == 16;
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
            skipped |= lone_zero & ((c | 32) == 'x');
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

static int parse(const char *text, char **end, int base, struct integer *read) {
    if ((base < 0) | (base == 1) | (base > 36)) {
        ERRNO = EINVAL;
        return 0;
    }
    MODEL(_integer)(text, SIZE_MAX, __model_concretise(base), read);
    if (end) *end = (char *)text + __model_concretise(read->length);
    return 1;
}

static uint64_t finish(const struct integer *read, int overflow, uint64_t limit) {
    ERRNO = SELECT(overflow, ERANGE, ERRNO);
    return SELECT(overflow, limit, SELECT(read->negative, -read->magnitude, read->magnitude));
}

unsigned long MODEL(strtoul)(const char *text, char **end, int base) {
    struct integer read;
    return parse(text, end, base, &read) ? finish(&read, read.overflow, UINT64_MAX) : 0;
}

long MODEL(strtol)(const char *text, char **end, int base) {
    struct integer read;
    if (!parse(text, end, base, &read)) return 0;
    uint64_t limit = (uint64_t)INT64_MAX + read.negative;
    return finish(&read, read.overflow | (read.magnitude > limit), limit);
}

long MODEL(atol)(const char *text) { return MODEL(strtol)(text, NULL, 10); }
int MODEL(atoi)(const char *text) { return MODEL(strtol)(text, NULL, 10); }
