/* Formatted output to memory. Digits stay symbolic, with one path for each length. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *SHARED(_directive)(const char *format, va_list *arguments, struct directive *found);
const char *SHARED(_text_argument)(va_list *arguments);
void SHARED(_input_format)(const char *format, va_list given);

struct sink {
    char *next;
    /* How many more characters fit before the terminator, and how many there would be in all. */
    size_t room, total;
    int bounded;
};

/* Copies `length` characters, or with no text, repeats `fill`. */
static void put(struct sink *sink, const char *text, char fill, size_t length) {
    size_t kept = sink->bounded ? MIN(length, sink->room) : length;
    if (text) memcpy(sink->next, text, kept);
    else memset(sink->next, fill, kept);
    kept = __model_concretise(kept);
    sink->next += kept;
    sink->room -= kept;
    sink->total += length;
}

static size_t excess(int64_t wanted, size_t length) { return SELECT(wanted > (int64_t)length, wanted - length, 0); }

static void field(struct sink *sink, const struct directive *how, const char *prefix, size_t zeros, const char *text,
                  size_t length) {
    size_t prefix_length = strlen(prefix);
    size_t padding = how->width ? excess(how->width, prefix_length + zeros + length) : 0;
    if (!how->left && !how->zero) put(sink, NULL, ' ', padding);
    put(sink, prefix, 0, prefix_length);
    put(sink, NULL, '0', zeros + (how->zero && !how->left ? padding : 0));
    put(sink, text, 0, length);
    if (how->left) put(sink, NULL, ' ', padding);
}

static void integer(struct sink *sink, struct directive *how, uint64_t value) {
    char c = how->conversion;
    unsigned unused = how->size < 8 ? 64 - 8 * how->size : 0, base = c == 'o' ? 8 : (c | 32) == 'x' || c == 'p' ? 16 : 10;
    const char *prefix = "";
    if (c == 'd' || c == 'i') {
        value = (int64_t)(value << unused) >> unused;
        prefix = (int64_t)value < 0 ? (value = -value, "-") : how->plus ? "+" : how->space ? " " : "";
    }
    value &= UINT64_MAX >> unused;
    if (how->precision >= 0) how->zero = 0;
    /* Zeros that pad are digits like any other, so `%02x` of a byte has one path. */
    int64_t least = how->precision >= 0 ? how->precision : 1;
    if (how->alternate && base == 16 && value) prefix = c == 'X' ? "0X" : "0x";
    if (how->zero && !how->left && how->width > (int)strlen(prefix)) least = how->width - strlen(prefix);
    least = __model_concretise(least);
    char digits[24], *first = digits + sizeof digits;
    for (uint64_t unit = 1; least > 0 || value >= unit; unit *= base) {
        /* Narrow division is much cheaper for the solver. */
        unsigned digit = unused && unit <= UINT32_MAX ? (uint32_t)value / (uint32_t)unit % base : value / unit % base;
        *--first = base == 16 ? SELECT(digit < 10, '0' + digit, (c == 'X' ? 'A' : 'a') - 10 + digit) : '0' + digit;
        least--;
        if (unit > UINT64_MAX / base) break;
    }
    size_t length = digits + sizeof digits - first;
    if (how->alternate && base == 8 && least <= 0 && (!length || *first != '0')) least = 1;
    field(sink, how, prefix, least > 0 ? least : 0, first, length);
}

/* Returns the number as a constant, after one path for each sign and for each of many lengths. */
static double by_length(double value, char conversion) {
    union { double real; uint64_t bits; } number = {value}, limit = {10};
    if (!__model_is_input(number.bits)) return value;
    __model_imprecise();
    /* Numbers of one sign have the order of their bits, which the solver compares far more easily. */
    uint64_t magnitude = (int64_t)number.bits < 0 ? number.bits ^ 1ull << 63 : number.bits;
    int is_fixed = (conversion | 32) == 'f';
    while (magnitude >= limit.bits && !__builtin_isinf(limit.real))
        limit.real *= is_fixed && limit.real < 1e20 ? 10 : limit.real;
    number.bits = __model_sample(number.bits);
    return number.real;
}

/* The C library writes the digits, so input does not stay symbolic through them. */
static void real(struct sink *sink, struct directive *how, long double value) {
    char format[8] = "%.", *end = format + 2, digits[1024];
    int precision = __model_concretise_once(how->precision);
    if (precision < 0) end--;
    for (int unit = 100; unit && precision >= 0; unit /= 10) *end++ = '0' + (precision > 600 ? 600 : precision) / unit % 10;
    end[0] = how->conversion, end[1] = 0;
    size_t length = how->size == 16 ? strfroml(digits, sizeof digits, format, value)
                                    : strfromd(digits, sizeof digits, format, value);
    if (length >= sizeof digits || precision > 600 || how->alternate) __model_imprecise();
    if (length >= sizeof digits) length = sizeof digits - 1;
    int negative = digits[0] == '-';
    if (!BETWEEN(digits[negative], '0', '9')) how->zero = 0;
    /* Zeros pad between the prefix of `%a` and its digits. */
    char prefix[4] = {0};
    strcpy(prefix, negative ? "-" : how->plus ? "+" : how->space ? " " : "");
    size_t skipped = negative;
    if (how->zero && (how->conversion | 32) == 'a') memcpy(prefix + strlen(prefix), digits + skipped, 2), skipped += 2;
    field(sink, how, prefix, 0, digits + skipped, length - skipped);
}

static void text(struct sink *sink, struct directive *how, const char *start, size_t length) {
    how->zero = 0;
    field(sink, how, "", 0, start, length);
}

static void wide_text(struct sink *sink, struct directive *how, const wchar_t *string) {
    char narrow[256];
    size_t length = 0;
    for (; length < (size_t)how->precision && GOES_ON(string[length], length, 64); length++) {
        if (length == sizeof narrow || !__model_concretise_once(BETWEEN(string[length], 1, 127))) __model_give_up();
        narrow[length] = string[length];
    }
    text(sink, how, narrow, length);
}

/* False if the rest of the format cannot be followed. */
static int convert(struct sink *sink, struct directive *how, va_list *arguments) {
    if (how->width < 0) how->left = 1, how->width = -(unsigned)how->width;
    char c = how->conversion;
    if (c == '%') {
        put(sink, "%", 0, 1);
    } else if (c == 'd' || c == 'i' || c == 'u' || c == 'o' || (c | 32) == 'x') {
        integer(sink, how, how->size >= 8 ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned));
    } else if (c == 'p') {
        uint64_t address = __model_concretise_once((uintptr_t)va_arg(*arguments, void *));
        how->size = 8, how->alternate = 1;
        address ? integer(sink, how, address) : text(sink, how, "(nil)", 5);
    } else if (c == 'c') {
        c = va_arg(*arguments, int);
        text(sink, how, &c, 1);
    } else if (c == 'm' || (c == 's' && how->size == 4)) {
        const char *string = c == 'm' ? strerror(ERRNO) : SHARED(_text_argument)(arguments);
        if (!__model_is_input((uintptr_t)string) && !string) string = "(null)";
        text(sink, how, string, strnlen(string, how->precision));
    } else if (c == 's') {
        const wchar_t *string = va_arg(*arguments, const wchar_t *);
        wide_text(sink, how, __model_is_input((uintptr_t)string) || string ? string : L"(null)");
    } else if (c == 'n') {
        memmove(va_arg(*arguments, void *), &sink->total, how->size < 8 ? how->size : 8);
    } else if (BETWEEN(c | 32, 'e', 'g') || (c | 32) == 'a') {
        real(sink, how, how->size == 16 ? va_arg(*arguments, long double) : by_length(va_arg(*arguments, double), c));
    } else {
        return 0;
    }
    return 1;
}

static int format_into(char *to, size_t room, int terminated, const char *format, va_list given) {
    struct sink sink = {to, room, 0, __model_is_input(room) || room != SIZE_MAX};
    if (__model_is_input(strlen(format))) SHARED(_input_format)(format, given);
    if (IS_INVENTED(given) && strchr(format, '%')) __model_give_up();
    va_list arguments;
    va_copy(arguments, given);
    for (const char *percent; (percent = strchr(format, '%'));) {
        struct directive how;
        size_t plain = __model_concretise_once(percent - format);
        put(&sink, format, 0, plain);
        format = SHARED(_directive)(format + plain + 1, &arguments, &how);
        /* A format that is input has no arguments to go with it. */
        if (__model_is_input(format[-1]) || !convert(&sink, &how, &arguments)) __model_give_up();
    }
    USE_UP(given, arguments);
    va_end(arguments);
    put(&sink, format, 0, strlen(format));
    if (terminated) *sink.next = 0;
    return sink.total;
}

int MODEL(vsprintf)(char *to, const char *format, va_list arguments) {
    return format_into(to, SIZE_MAX, 1, format, arguments);
}

int MODEL(vsnprintf)(char *to, size_t size, const char *format, va_list arguments) {
    return size ? format_into(to, size - 1, 1, format, arguments) : format_into(to, 0, 0, format, arguments);
}

int MODEL(vasprintf)(char **to, const char *format, va_list arguments) {
    va_list ahead;
    va_copy(ahead, arguments);
    *to = malloc((size_t)format_into(NULL, 0, 0, format, ahead) + 1);
    va_end(ahead);
    return *to ? MODEL(vsprintf)(*to, format, arguments) : -1;
}

int MODEL(sprintf)(char *to, const char *format, ...) { VARIADIC(format, MODEL(vsprintf)(to, format, rest)); }
int MODEL(asprintf)(char **to, const char *format, ...) { VARIADIC(format, MODEL(vasprintf)(to, format, rest)); }

int MODEL(snprintf)(char *to, size_t size, const char *format, ...) {
    VARIADIC(format, MODEL(vsnprintf)(to, size, format, rest));
}
