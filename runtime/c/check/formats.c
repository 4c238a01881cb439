/* Checks what the `printf` and `scanf` families read and write through their arguments. */
#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* The `va_list` of the System V ABI. */
struct list {
    unsigned integers, vectors;
    char *stack, *registers;
};

/* The place of the next integer or pointer, which the call must have passed. */
static const void *next_place(site_t site, va_list arguments) {
    struct list list;
    memcpy(&list, arguments, sizeof list);
    if (list.integers >= 48) return list.stack;
    uint64_t value;
    memcpy(&value, list.registers + list.integers, sizeof value);
    if (value >> 1 == UCSAN_ABSENT >> 1) __ucsan_missing_argument(site);
    return list.registers + list.integers;
}

/* Takes the next argument, a pointer, with the provenance that lies over its place. */
static struct pointer next_pointer(site_t site, va_list arguments) {
    provenance_t provenance = __ucsan_provenance_at(next_place(site, arguments));
    return (struct pointer){site, (address_t)va_arg(arguments, void *), provenance};
}

/* Skips a length modifier, and returns the size of the integer that it stands for. */
static size_t integer_size(const char **format) {
    size_t length = strspn(*format, "hlLqjzZt"), size = !length ? sizeof(int) : **format != 'h' ? sizeof(long) : length == 1 ? 2 : 1;
    *format += length;
    return size;
}

/* A width or a precision; -1 if there is none. */
static long number(const char **format, va_list arguments) {
    if (**format == '*') return ++*format, va_arg(arguments, int);
    return **format >= '0' && **format <= '9' ? strtol(*format, (char **)format, 10) : -1;
}

/* Stops at what it does not understand, such as numbered arguments. */
static void check_arguments(struct pointer text, va_list original) {
    va_list arguments;
    va_copy(arguments, original);
    for (const char *at = (const char *)text.address; (at = strchr(at, '%')); at++) {
        at += 1 + strspn(at + 1, "#0- +'I");
        number(&at, arguments);
        long precision = *at != '.' ? -1 : *++at == '*' || (*at >= '0' && *at <= '9') ? number(&at, arguments) : 0;
        int is_extended = *at == 'L' || *at == 'q' || strncmp(at, "ll", 2) == 0;
        size_t size = integer_size(&at);
        if (*at == 's') {
            struct pointer p = next_pointer(text.site, arguments);
            /* The C library prints "(null)". */
            if (p.address) __ucsan_text(p, precision < 0 ? SIZE_MAX : (size_t)precision, size == sizeof(long) ? sizeof(wchar_t) : 1);
        } else if (*at == 'n') {
            writes(next_pointer(text.site, arguments), size);
        } else if (*at && strchr("diouxXbBcCp", *at)) {
            __ucsan_use_range(text.site, next_place(text.site, arguments), size);
            (void)va_arg(arguments, long);
        } else if (*at && strchr("aAeEfFgG", *at)) {
            if (is_extended) (void)va_arg(arguments, long double);
            else (void)va_arg(arguments, double);
        } else if (*at != '%' && *at != 'm') {
            break;
        }
    }
    va_end(arguments);
}

static void check_printing(struct pointer format, va_list arguments) {
    string(format);
    check_arguments(format, arguments);
}

/* The directives of a wide format mean what they do in a narrow one. Only the first are checked. */
static void check_wide_printing(struct pointer format, va_list arguments) {
    char narrow[512];
    const wchar_t *wide = (const wchar_t *)format.address;
    size_t length = least(__ucsan_text(format, SIZE_MAX, sizeof *wide), sizeof narrow - 1);
    for (size_t i = 0; i < length; i++) narrow[i] = wide[i] > 0 && wide[i] < 128 ? wide[i] : '?';
    narrow[length] = 0;
    check_arguments((struct pointer){format.site, (address_t)narrow, 0}, arguments);
}

static int print_wide_to_file(FILE *file, struct pointer format, va_list arguments) {
    check_wide_printing(format, arguments);
    return vfwprintf(file, (const wchar_t *)format.address, arguments);
}

/* `vswprintf` does not tell how much it would have written, so all the room must be there. */
static int print_wide_to(struct pointer buffer, size_t size, struct pointer format, va_list arguments) {
    check_wide_printing(format, arguments);
    writes(buffer, times(size, sizeof(wchar_t)));
    return vswprintf((wchar_t *)buffer.address, size, (const wchar_t *)format.address, arguments);
}

/* Prints no further than the buffer reaches, and then checks how far it would have. */
static int print_to(struct pointer buffer, size_t size, struct pointer format, va_list arguments) {
    check_printing(format, arguments);
    size_t most = least(size, least(room(buffer), INT32_MAX));
    int length = vsnprintf((char *)buffer.address, most, (const char *)format.address, arguments);
    if (length >= 0) writes(buffer, least(size, (size_t)length + 1));
    return length;
}

static int print_to_file(FILE *file, struct pointer format, va_list arguments) {
    check_printing(format, arguments);
    return vfprintf(file, (const char *)format.address, arguments);
}

static int print_to_descriptor(int file, struct pointer format, va_list arguments) {
    check_printing(format, arguments);
    return vdprintf(file, (const char *)format.address, arguments);
}

static int print_to_heap(struct pointer result, struct pointer format, va_list arguments) {
    char **text = (char **)result.address;
    check_printing(format, arguments);
    writes(result, sizeof *text);
    int length = vasprintf(text, (const char *)format.address, arguments);
    if (length >= 0) __ucsan_set_provenance(text, __ucsan_native_result((address_t)*text));
    return length;
}

/* Checks what the first `count` conversions have written. An overflow has happened by then, but
   nothing has run since. */
static int check_scanned(struct pointer text, va_list arguments, int count) {
    int left = count;
    for (const char *at = (const char *)text.address; (at = strchr(at, '%')); at++) {
        if (*++at == '%') continue;
        int stores = *at != '*';
        at += !stores;
        size_t width = strtoul(*at >= '0' && *at <= '9' ? at : "", NULL, 10);
        at += strspn(at, "0123456789");
        int allocates = *at == 'm', is_extended = *at == 'L';
        at += allocates;
        size_t size = integer_size(&at), character = size == sizeof(long) ? sizeof(wchar_t) : 1;
        char kind = *at;
        if (kind == '[') at = at[1] && at[2] ? strchr(at + (at[1] == '^' ? 3 : 2), ']') : NULL;
        if (!at || !kind || !strchr("diouxXnpaAeEfFgGsc[", kind)) break;
        if (!stores) continue;
        if (kind != 'n' && left-- <= 0) break;
        struct pointer p = next_pointer(text.site, arguments);
        if (allocates || kind == 'p') size = sizeof(void *);
        else if (kind == 'c') size = (width ? width : 1) * character;
        else if (kind == 's' || kind == '[') size = ((character == 1 ? strlen((char *)p.address) : wcslen((wchar_t *)p.address)) + 1) * character;
        else if (is_extended && strchr("aAeEfFgG", kind)) size = sizeof(long double);
        writes(p, size);
        if (allocates) __ucsan_set_provenance((void *)p.address, __ucsan_native_result(*(address_t *)p.address));
    }
    return count;
}

/* From the string `source` if there is no `file`. */
static int scan(FILE *file, struct pointer source, struct pointer format, va_list arguments) {
    string(format);
    if (!file) string(source);
    va_list copy;
    va_copy(copy, arguments);
    const char *text = (const char *)format.address;
    int count = file ? vfscanf(file, text, copy) : vsscanf((const char *)source.address, text, copy);
    va_end(copy);
    return check_scanned(format, arguments, count);
}

#define BUFFER ARGUMENT(0, buffer)
#define FORMAT(index) ARGUMENT(index, format)

/* The body of a function whose last named parameter, number `index`, is its format. */
#define VARIADIC(index, result)                                                                              \
    va_list list;                                                                                            \
    va_start(list, format);                                                                                  \
    __ucsan_variadic(list, index + 1, call.instrumented);                                                    \
    int count = result;                                                                                      \
    va_end(list);                                                                                            \
    return count;

WRAP(int, printf, (const char *format, ...), VARIADIC(0, print_to_file(stdout, FORMAT(0), list)))
WRAP(int, fprintf, (FILE *file, const char *format, ...), VARIADIC(1, print_to_file(file, FORMAT(1), list)))
WRAP(int, dprintf, (int file, const char *format, ...), VARIADIC(1, print_to_descriptor(file, FORMAT(1), list)))
WRAP(int, sprintf, (char *buffer, const char *format, ...), VARIADIC(1, print_to(BUFFER, SIZE_MAX, FORMAT(1), list)))
WRAP(int, snprintf, (char *buffer, size_t n, const char *format, ...), VARIADIC(2, print_to(BUFFER, n, FORMAT(2), list)))
WRAP(int, asprintf, (char **buffer, const char *format, ...), VARIADIC(1, print_to_heap(BUFFER, FORMAT(1), list)))
WRAP(int, vprintf, (const char *format, va_list list), return print_to_file(stdout, FORMAT(0), list);)
WRAP(int, vfprintf, (FILE *file, const char *format, va_list list), return print_to_file(file, FORMAT(1), list);)
WRAP(int, vdprintf, (int file, const char *format, va_list list), return print_to_descriptor(file, FORMAT(1), list);)
WRAP(int, vsprintf, (char *buffer, const char *format, va_list list), return print_to(BUFFER, SIZE_MAX, FORMAT(1), list);)
WRAP(int, vsnprintf, (char *buffer, size_t n, const char *format, va_list list), return print_to(BUFFER, n, FORMAT(2), list);)
WRAP(int, vasprintf, (char **buffer, const char *format, va_list list), return print_to_heap(BUFFER, FORMAT(1), list);)
WRAP(int, wprintf, (const wchar_t *format, ...), VARIADIC(0, print_wide_to_file(stdout, FORMAT(0), list)))
WRAP(int, fwprintf, (FILE *file, const wchar_t *format, ...), VARIADIC(1, print_wide_to_file(file, FORMAT(1), list)))
WRAP(int, swprintf, (wchar_t *buffer, size_t n, const wchar_t *format, ...), VARIADIC(2, print_wide_to(BUFFER, n, FORMAT(2), list)))
WRAP(int, vswprintf, (wchar_t *buffer, size_t n, const wchar_t *format, va_list list), return print_wide_to(BUFFER, n, FORMAT(2), list);)
WRAP(int, __isoc99_scanf, (const char *format, ...), VARIADIC(0, scan(stdin, FORMAT(0), FORMAT(0), list)))
WRAP(int, __isoc99_fscanf, (FILE *file, const char *format, ...), VARIADIC(1, scan(file, FORMAT(1), FORMAT(1), list)))
WRAP(int, __isoc99_sscanf, (const char *buffer, const char *format, ...), VARIADIC(1, scan(NULL, BUFFER, FORMAT(1), list)))
WRAP(int, __isoc23_scanf, (const char *format, ...), VARIADIC(0, scan(stdin, FORMAT(0), FORMAT(0), list)))
WRAP(int, __isoc23_fscanf, (FILE *file, const char *format, ...), VARIADIC(1, scan(file, FORMAT(1), FORMAT(1), list)))
WRAP(int, __isoc23_sscanf, (const char *buffer, const char *format, ...), VARIADIC(1, scan(NULL, BUFFER, FORMAT(1), list)))
