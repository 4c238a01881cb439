/* Floating-point numbers from text. A plain decimal of up to 15 digits is exact as one division, and
   stays symbolic. The C library reads all others. */
#include <errno.h>

double __strtod_internal(const char *text, char **end, int group);
long double __strtold_internal(const char *text, char **end, int group);
float __strtof_internal(const char *text, char **end, int group);

enum { EXACT_DIGITS = 15, SPACES = 2 };

/* Whether the text is such a decimal. */
static int read_plain(const char *text, char **end, int most_digits, int64_t *mantissa, int64_t *scale, int *negative) {
    size_t i = 0;
    while (GOES_ON(IS_SPACE(text[i]), i, SPACES)) i++;
    *negative = text[i] == '-';
    if (*negative | (text[i] == '+')) i++;
    int digits = 0, point = 0;
    for (*mantissa = 0, *scale = 1;; i++) {
        if (BETWEEN(text[i], '0', '9')) {
            if (++digits > most_digits) return 0;
            *mantissa = *mantissa * 10 + (text[i] - '0');
            if (point) *scale *= 10;
        } else if (!point && text[i] == '.') {
            point = 1;
        } else {
            break;
        }
    }
    int next = text[i] | 32;
    if (digits ? (next == 'e') | (next == 'x') : (next == 'i') | (next == 'n')) return 0;
    *negative &= digits != 0;
    if (end) *end = (char *)text + (digits ? i : 0);
    return 1;
}

/* Native code knows nothing of objects, so the end is rebuilt from the text's own pointer. */
static void finish(const char *text, const char *stop, char **end, int infinite) {
    if (end) *end = (char *)text + (stop - text);
    if (infinite && (stop[-1] | 32) != 'f' && (stop[-1] | 32) != 'y') ERRNO = ERANGE;
}

double MODEL(strtod)(const char *text, char **end) {
    int64_t mantissa, scale;
    int negative;
    if (read_plain(text, end, EXACT_DIGITS, &mantissa, &scale, &negative)) {
        union {
            double number;
            uint64_t bits;
        } value = {scale == 1 ? (double)mantissa : (double)mantissa / scale};
        value.bits |= (uint64_t)negative << 63;
        return value.number;
    }
    char *stop;
    double number = __strtod_internal(text, &stop, 0);
    finish(text, stop, end, __builtin_isinf(number));
    return number;
}

float MODEL(strtof)(const char *text, char **end) {
    int64_t mantissa, scale;
    int negative;
    if (read_plain(text, end, 7, &mantissa, &scale, &negative)) {
        float number = (float)mantissa / scale;
        return negative ? -number : number;
    }
    char *stop;
    float number = __strtof_internal(text, &stop, 0);
    finish(text, stop, end, __builtin_isinf(number));
    return number;
}

long double MODEL(strtold)(const char *text, char **end) {
    char *stop;
    long double number = __strtold_internal(text, &stop, 0);
    finish(text, stop, end, __builtin_isinf(number));
    return number;
}

double MODEL(atof)(const char *text) { return MODEL(strtod)(text, NULL); }
