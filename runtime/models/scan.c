/* Formatted input. A string is parsed. From a stream, each conversion gives fresh input directly. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void SHARED(_integer)(const char *text, size_t most, unsigned base, struct integer *read);
int SHARED(_has_line)(void *file);
extern void *stdin;

enum { SPACES = 2, WORD = 64, LONGEST_WORD = 1024 };

struct conversion {
    size_t width;
    char skipped, allocates, size, letter;
    /* For `[`: the members. */
    const char *set, *set_end;
};

static const char *read_conversion(const char *format, struct conversion *how) {
    *how = (struct conversion){.size = 4};
    format += how->skipped = *format == '*';
    while (BETWEEN(*format, '0', '9')) how->width = how->width * 10 + (*format++ - '0');
    format += how->allocates = *format == 'm';
    for (; *format && strchr("hlLzjtq", *format); format++)
        how->size = *format == 'h' ? how->size / 2 : *format == 'L' ? 16 : 8;
    how->letter = *format;
    if (how->letter == 'c' && !how->width) how->width = 1;
    if (how->letter == '[') {
        how->set = ++format;
        format += *format == '^';
        format += *format == ']';
        while (*format && *format != ']') format++;
        how->set_end = format;
    }
    return format + (*format != 0);
}

/* Whether a character belongs to a `%c`, `%s` or `%[`. */
static int belongs(const struct conversion *how, unsigned char c) {
    if (how->letter != '[') return (c != 0) & ((how->letter == 'c') | (IS_SPACE(c) ^ 1));
    int negated = *how->set == '^', found = 0;
    for (const unsigned char *p = (const void *)(how->set + negated), *end = (const void *)how->set_end; p < end; p++) {
        if (p + 2 < end && p[1] == '-') found |= BETWEEN(c, p[0], p[2]), p += 2;
        else found |= c == *p;
    }
    return (c != 0) & (found ^ negated);
}

static int is_text(char letter) { return letter == 'c' || letter == 's' || letter == '['; }
static int is_real(char letter) { return BETWEEN(letter | 32, 'e', 'g') || (letter | 32) == 'a'; }

static size_t integer_size(const struct conversion *how) { return how->letter == 'p' || how->size > 8 ? 8 : how->size; }

static char *text_target(const struct conversion *how, void *target, size_t length) {
    return how->allocates ? *(char **)target = malloc(length + 1) : target;
}

static void invent(const struct conversion *how, void *target) {
    if (!is_text(how->letter)) return __model_fill_input(target, is_real(how->letter) ? (size_t)how->size : integer_size(how));
    if (how->letter == 'c') return __model_fill_input(text_target(how, target, how->width), how->width);
    size_t longest = how->width && how->width < LONGEST_WORD ? how->width : LONGEST_WORD;
    size_t length = (uint16_t)__model_fresh_input() + 1;
    length = MIN(length, longest);
    char *to = text_target(how, target, length);
    __model_fill_input(to, length + 1);
    length = __model_pin(length);
    unsigned char member = 'a';
    for (int tries = 256; tries-- && !belongs(how, member);) member++;
    for (size_t i = 0; i < length; i++) to[i] = SELECT(belongs(how, to[i]), to[i], member);
    to[length] = 0;
}

/* How many characters the conversion takes; zero if it fails. */
static size_t parse(const struct conversion *how, const char *text, void *target) {
    size_t most = how->width ? how->width : SIZE_MAX, length = 0;
    char letter = how->letter;
    if (is_text(letter)) {
        while (length < most && GOES_ON(belongs(how, text[length]), length, WORD)) length++;
        if (!length || !target) return length;
        char *to = memmove(text_target(how, target, length), text, length);
        if (letter != 'c') to[length] = 0;
    } else if (is_real(letter)) {
        char copy[WORD] = {0}, *end;
        if (most < WORD) text = memmove(copy, text, strnlen(text, most));
        double value = strtod(text, &end);
        length = end - text;
        if (!length || !target) return length;
        if (how->size == 16) *(long double *)target = value;
        else if (how->size == 8) *(double *)target = value;
        else *(float *)target = value;
    } else {
        struct integer read;
        SHARED(_integer)(text, most, letter == 'i' ? 0 : letter == 'o' ? 8 : letter == 'd' || letter == 'u' ? 10 : 16, &read);
        uint64_t value = SELECT(read.negative, -read.magnitude, read.magnitude);
        length = __model_pin(read.length);
        if (length && target) memmove(target, &value, integer_size(how));
    }
    return length;
}

static const char *skip_spaces(const char *text) {
    size_t i = 0;
    while (GOES_ON(IS_SPACE(text[i]), i, SPACES)) i++;
    return text + i;
}

int MODEL(vsscanf)(const char *start, const char *format, va_list arguments) {
    const char *text = start;
    int assigned = 0;
    CHECK_STRING(start);
    if (__model_is_input(strlen(format))) return __model_imprecise(), 0;
    while (*format) {
        struct conversion how;
        char c = *format++;
        if (IS_SPACE(c)) {
            text = skip_spaces(text);
            continue;
        }
        if (c == '%') format = read_conversion(format, &how);
        else how.letter = 0;
        void *target = how.letter && how.letter != '%' && !how.skipped ? va_arg(arguments, void *) : NULL;
        if (how.letter == 'n') {
            size_t count = text - start;
            if (target) memmove(target, &count, integer_size(&how));
            continue;
        }
        if (how.letter && how.letter != 'c' && how.letter != '[') text = skip_spaces(text);
        size_t length = how.letter && how.letter != '%' ? parse(&how, text, target) : *text == c ? 1 : 0;
        if (!length) return assigned ? assigned : -(*text == 0);
        text += length;
        assigned += target != NULL;
    }
    return assigned;
}

int MODEL(vfscanf)(void *file, const char *format, va_list arguments) {
    int assigned = 0;
    if (__model_is_input(strlen(format))) return __model_imprecise(), 0;
    if (!SHARED(_has_line)(file)) return -1;
    while ((format = strchr(format, '%'))) {
        struct conversion how;
        format = read_conversion(format + 1, &how);
        if (how.skipped || how.letter == '%' || !how.letter) continue;
        /* Text and the end of the file aside, what comes next may be no number. */
        if (how.letter != 'n' && (assigned || !is_text(how.letter)) && !__model_reads_whole() && (uint8_t)__model_fresh_input())
            break;
        invent(&how, va_arg(arguments, void *));
        assigned += how.letter != 'n';
    }
    return assigned;
}

int MODEL(vscanf)(const char *format, va_list arguments) { return MODEL(vfscanf)(stdin, format, arguments); }
int MODEL(sscanf)(const char *text, const char *format, ...) { VARIADIC(format, MODEL(vsscanf)(text, format, rest)); }
int MODEL(fscanf)(void *file, const char *format, ...) { VARIADIC(format, MODEL(vfscanf)(file, format, rest)); }
int MODEL(scanf)(const char *format, ...) { VARIADIC(format, MODEL(vfscanf)(stdin, format, rest)); }
