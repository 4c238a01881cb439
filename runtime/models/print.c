/* Formatted output to a stream. Nothing is formatted; the strings that would be read are checked. */
#include <stdarg.h>
#include <string.h>

size_t wcsnlen(const wchar_t *string, size_t most);

static int number(const char **format, va_list *arguments) {
    if (**format == '*') return ++*format, va_arg(*arguments, int);
    unsigned value = 0;
    while (BETWEEN(__model_concretise_once(**format), '0', '9')) value = value * 10 + (*(*format)++ - '0');
    return value;
}

/* Reads the directive after a `%`, and returns what follows it. */
const char *MODEL(_directive)(const char *format, va_list *arguments, struct directive *found) {
    *found = (struct directive){.precision = -1, .size = 4};
    for (;; format++) {
        char c = __model_concretise_once(*format);
        if (c == '-') found->left = 1;
        else if (c == '+') found->plus = 1;
        else if (c == ' ') found->space = 1;
        else if (c == '#') found->alternate = 1;
        else if (c == '0') found->zero = 1;
        else if (c != '\'') break;
    }
    found->width = number(&format, arguments);
    if (*format == '.') format++, found->precision = number(&format, arguments);
    for (;; format++) {
        char c = found->conversion = __model_concretise_once(*format);
        if (c == 'h') found->size /= 2;
        else if (c == 'L') found->size = 16;
        else if (c == 'l' || c == 'z' || c == 'j' || c == 't' || c == 'q') found->size = 8;
        else return format + (c != 0);
    }
}

/* Takes the argument of a `%s`. A number in its place is an address like any other, and gets no object. */
const char *MODEL(_text_argument)(va_list *arguments) {
    va_list ahead;
    va_copy(ahead, *arguments);
    uint64_t word = va_arg(ahead, uint64_t);
    va_end(ahead);
    if (__model_reads_whole() || !__model_is_number(word)) return va_arg(*arguments, const char *);
    return (const char *)__model_concretise_once(va_arg(*arguments, uint64_t));
}

/* Counting digits would split the path, so their number is input. */
static size_t written(size_t known, int is_exact) {
    if (is_exact) return known;
    __model_guess();
    return known + (uint16_t)__model_fresh_input();
}

/* A format that is input cannot be followed, but it can ask for an argument that the call lacks. */
void MODEL(_input_format)(const char *format, va_list given) {
    if (__model_reads_whole()) return;
    const char *percent = strchr(format, '%');
    if (!percent) return;
    __model_imprecise();
    if (IS_INVENTED(given) || percent != strstr(format, "%s")) return;
    va_list arguments;
    va_copy(arguments, given);
    (void)va_arg(arguments, const char *);
    va_end(arguments);
}

int MODEL(vprintf)(const char *format, va_list given) {
    va_list arguments;
    va_copy(arguments, given);
    int is_followed = !__model_is_input(strlen(format)) && !IS_INVENTED(given);
    if (!is_followed) MODEL(_input_format)(format, given);
    const char *next = is_followed ? format : NULL;
    /* The characters that are known to be written, and whether they are all. */
    size_t total = next ? strlen(format) : 0;
    int is_exact = next != NULL;
    while (next && (next = strchr(next, '%'))) {
        struct directive found;
        const char *start = next;
        next = MODEL(_directive)(next + 1, &arguments, &found);
        char c = found.conversion;
        total -= next - start;
        total += c == '%' || c == 'c';
        is_exact &= (c == '%' || c == 'c' || c == 'n' || (c == 's' && found.size == 4)) && !__model_is_input(found.width) && !found.width;
        if (c == 's' && found.size == 4) {
            const char *string = MODEL(_text_argument)(&arguments);
            /* The C library prints "(null)". */
            if (__model_is_input((uintptr_t)string) || string) total += strnlen(string, found.precision);
            else is_exact = 0;
        } else if (c == 's') {
            const wchar_t *string = va_arg(arguments, const wchar_t *);
            if (__model_is_input((uintptr_t)string) || string) wcsnlen(string, found.precision);
        } else if (c == 'n') {
            uint64_t count = written(total - strlen(next), is_exact);
            memmove(va_arg(arguments, void *), &count, found.size < 8 ? found.size : 8);
        } else if (BETWEEN(c | 32, 'e', 'g') || (c | 32) == 'a') {
            if (found.size == 16) (void)va_arg(arguments, long double);
            else __model_use((union { double real; uint64_t bits; }){va_arg(arguments, double)}.bits);
        } else if (c == '$') {
            __model_imprecise();
            break;
        } else if (c && c != '%' && c != 'm') {
            uint64_t value = va_arg(arguments, uint64_t);
            __model_use(found.size < 8 && c != 'p' ? (uint32_t)value : value);
        }
    }
    if (is_followed) __model_vshow(format, given);
    USE_UP(given, arguments);
    va_end(arguments);
    return __model_reads_whole() ? (uint16_t)__model_fresh_input() : written(total, is_exact);
}

int MODEL(vfprintf)(void *file, const char *format, va_list arguments) {
    TOUCH(file);
    return MODEL(vprintf)(format, arguments);
}

int MODEL(vdprintf)(UNUSED int descriptor, const char *format, va_list arguments) {
    return MODEL(vprintf)(format, arguments);
}

int MODEL(printf)(const char *format, ...) { VARIADIC(format, MODEL(vprintf)(format, rest)); }
int MODEL(fprintf)(void *file, const char *format, ...) { VARIADIC(format, MODEL(vfprintf)(file, format, rest)); }
int MODEL(dprintf)(UNUSED int descriptor, const char *format, ...) { VARIADIC(format, MODEL(vprintf)(format, rest)); }
