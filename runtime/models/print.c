/* Formatted output to a stream. Nothing is formatted; the strings that would be read are checked. */
#include <stdarg.h>
#include <string.h>

static int number(const char **format, va_list *arguments) {
    if (**format == '*') return ++*format, va_arg(*arguments, int);
    unsigned value = 0;
    while (BETWEEN(__model_hold(**format), '0', '9')) value = value * 10 + (*(*format)++ - '0');
    return value;
}

/* Reads the directive after a `%`, and returns what follows it. */
const char *MODEL(_directive)(const char *format, va_list *arguments, struct directive *found) {
    *found = (struct directive){.precision = -1, .size = 4};
    for (;; format++) {
        char c = __model_hold(*format);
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
        char c = found->conversion = __model_hold(*format);
        if (c == 'h') found->size /= 2;
        else if (c == 'L') found->size = 16;
        else if (c == 'l' || c == 'z' || c == 'j' || c == 't' || c == 'q') found->size = 8;
        else return format + (c != 0);
    }
}

int MODEL(vprintf)(const char *format, va_list given) {
    va_list arguments;
    va_copy(arguments, given);
    /* A format that is input has no arguments to go with it. */
    const char *next = __model_is_input(strlen(format)) ? NULL : format;
    while (next && (next = strchr(next, '%'))) {
        struct directive found;
        next = MODEL(_directive)(next + 1, &arguments, &found);
        char c = found.conversion;
        if (c == 's' && found.size == 4) {
            const char *string = va_arg(arguments, const char *);
            /* The C library prints "(null)". */
            if (__model_is_input((uintptr_t)string) || string) __model_sample(strnlen(string, found.precision));
        } else if (c == 'n') {
            __model_fill_input(va_arg(arguments, void *), found.size);
        } else if (BETWEEN(c | 32, 'e', 'g') || (c | 32) == 'a') {
            if (found.size == 16) (void)va_arg(arguments, long double);
            else (void)va_arg(arguments, double);
        } else if (c == '$') {
            break;
        } else if (c && c != '%' && c != 'm') {
            (void)va_arg(arguments, long);
        }
    }
    va_end(arguments);
    if (!__model_is_input(strlen(format))) __model_vshow(format, given);
    return (uint16_t)__model_fresh_input();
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
