/* Formatted input. A string is parsed. From a stream, each conversion gives fresh input directly. */
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void SHARED(_integer)(const char *text, size_t most, unsigned base, int is_c23, struct integer *read);
int SHARED(_has_line)(void *file);
struct stream *SHARED(_stream_of)(void *file);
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
    if (how->letter == '$') __model_give_up();
    if (how->letter == 'C' || how->letter == 'S') how->letter |= 32, how->size = 8;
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

static size_t character_size(const struct conversion *how) { return how->size == 8 ? sizeof(wchar_t) : 1; }

static unsigned base_of(char letter) { return letter == 'i' ? 0 : letter == 'b' ? 2 : letter == 'o' ? 8 : letter == 'd' || letter == 'u' ? 10 : 16; }

static void *text_target(const struct conversion *how, void *target, size_t length) {
    return how->allocates ? *(void **)target = malloc((length + 1) * character_size(how)) : target;
}

static void set_character(const struct conversion *how, void *to, size_t index, unsigned char c) {
    if (how->size == 8) ((wchar_t *)to)[index] = c;
    else ((char *)to)[index] = c;
}

/* The largest number of so many characters, or `UINT64_MAX` if that is beyond 62 bits. */
static uint64_t largest(size_t width, unsigned base) {
    if (!base) {
        uint64_t decimal = largest(width, 10), hexadecimal = width > 2 ? largest(width - 2, 16) : 0;
        return decimal > hexadecimal ? decimal : hexadecimal;
    }
    uint64_t limit = 1;
    for (; width; width--)
        if ((limit *= base) >> 58) return UINT64_MAX;
    return limit - 1;
}

/* A sign takes one of the characters, and is allowed for unsigned conversions too. */
static void invent_integer(const struct conversion *how, void *target) {
    size_t size = integer_size(how);
    __model_fill_input(target, size);
    uint64_t mask = UINT64_MAX >> (64 - 8 * size), above = largest(how->width, base_of(how->letter)), value = 0;
    if (!how->width || above >= mask) return;
    memmove(&value, target, size);
    value = SELECT((value <= above) | ((-value & mask) <= largest(how->width - 1, base_of(how->letter))), value, 0);
    memmove(target, &value, size);
}

/* Returns the fewest characters that it can have taken. */
static size_t invent(const struct conversion *how, void *target) {
    if (is_real(how->letter)) {
        if (how->width) __model_guess();
        return __model_fill_input(target, how->size), 1;
    }
    if (!is_text(how->letter)) return invent_integer(how, target), 1;
    size_t unit = character_size(how);
    if (how->letter == 'c') return __model_fill_input(text_target(how, target, how->width), how->width * unit), how->width;
    size_t longest = how->width && how->width < LONGEST_WORD ? how->width : LONGEST_WORD;
    size_t length = (uint16_t)__model_fresh_input() + 1;
    length = MIN(length, longest);
    char *to = text_target(how, target, length);
    __model_fill_input(to, (length + 1) * unit);
    length = __model_concretise(length);
    if (length == LONGEST_WORD && how->width != LONGEST_WORD) __model_imprecise();
    unsigned char member = 'a';
    for (int tries = 256; tries-- && !belongs(how, member);) member++;
    for (size_t i = 0; i < length; i++) set_character(how, to, i, SELECT(belongs(how, to[i * unit]), to[i * unit], member));
    set_character(how, to, length, 0);
    return length;
}

/* How many characters the conversion takes; zero if it fails. */
static size_t parse(const struct conversion *how, const char *text, void *target) {
    size_t most = how->width ? how->width : SIZE_MAX, length = 0;
    char letter = how->letter;
    if (is_text(letter)) {
        while (length < most && GOES_ON(belongs(how, text[length]), length, WORD)) length++;
        if (!length || !target) return length;
        void *to = text_target(how, target, length);
        if (how->size != 8) memmove(to, text, length);
        else for (size_t i = 0; i < length; i++) set_character(how, to, i, text[i]);
        if (letter != 'c') set_character(how, to, length, 0);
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
        SHARED(_integer)(text, most, base_of(letter), letter == 'b', &read);
        int is_signed = letter == 'd' || letter == 'i';
        uint64_t limit = is_signed ? (uint64_t)INT64_MAX + read.negative : UINT64_MAX;
        int overflow = read.overflow | (read.magnitude > limit);
        uint64_t value = SELECT(overflow, limit, SELECT(read.negative, -read.magnitude, read.magnitude));
        if (!__model_is_input(overflow) && overflow) ERRNO = ERANGE;
        length = __model_concretise(read.length);
        if (length && target) memmove(target, &value, integer_size(how));
    }
    return length;
}

static const char *skip_spaces(const char *text) {
    size_t i = 0;
    while (GOES_ON(IS_SPACE(text[i]), i, SPACES)) i++;
    return text + i;
}

/* Moves `next` past what it reads. */
static int scan(const char **next, const char *format, va_list arguments) {
    const char *start = *next, *text = start;
    int assigned = 0;
    CHECK_STRING(start);
    if (__model_is_input(strlen(format))) return __model_imprecise(), 0;
    while (*format) {
        struct conversion how;
        char c = *format++;
        if (IS_SPACE(c)) {
            *next = text = skip_spaces(text);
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
        if (how.letter && how.letter != 'c' && how.letter != '[') *next = text = skip_spaces(text);
        size_t length = how.letter && how.letter != '%' ? parse(&how, text, target) : *text == c ? 1 : 0;
        if (!length) return assigned ? assigned : -(*text == 0);
        *next = text += length;
        assigned += target != NULL;
    }
    return assigned;
}

int MODEL(vsscanf)(const char *text, const char *format, va_list arguments) { return scan(&text, format, arguments); }

static int scan_memory(struct stream *stream, const char *format, va_list arguments) {
    if (stream->has_pushed) __model_give_up();
    size_t left = __model_concretise(SELECT(stream->size > stream->position, stream->size - stream->position, 0));
    char copy[left + 1];
    const char *text = memmove(copy, stream->data + stream->position, left);
    copy[left] = 0;
    int assigned = scan(&text, format, arguments);
    stream->position += text - copy;
    stream->ended |= text == copy + left;
    return assigned;
}

int MODEL(vfscanf)(void *file, const char *format, va_list arguments) {
    struct stream *stream = SHARED(_stream_of)(file);
    if (stream->data) return scan_memory(stream, format, arguments);
    if (__model_is_input(strlen(format))) return __model_imprecise(), 0;
    if (!SHARED(_has_line)(file)) return -1;
    /* All the ways to fail between two stores look alike, so they are one path. */
    int assigned = 0, may_fail = 0;
    /* The fewest characters so far, whether there may be more, and whether only spaces can be those. */
    size_t taken = 0;
    int is_open = 0, is_exact = 1;
    while (*format) {
        struct conversion how = {0};
        char c = *format++;
        if (c == '%') format = read_conversion(format, &how);
        char letter = how.letter;
        if (IS_SPACE(c) || (letter == 'n' && how.skipped)) {
            is_open |= !letter;
            continue;
        }
        is_open |= letter && letter != 'c' && letter != '[' && letter != 'n';
        if (!letter || letter == '%' || how.skipped) {
            may_fail = 1;
            taken += letter == 'c' ? how.width : 1;
            is_open |= letter == '[';
            continue;
        }
        /* Only the end of the file stops `%s` and `%c`. */
        if (letter != 'n') may_fail |= assigned || (letter != 's' && letter != 'c');
        if (may_fail && !__model_reads_whole() && (uint8_t)__model_fresh_input()) break;
        may_fail = 0;
        void *target = va_arg(arguments, void *);
        if (letter == 'n') {
            if (!is_exact) __model_guess();
            if (is_open) taken += (uint16_t)__model_fresh_input();
            is_open = 0;
            memmove(target, &taken, integer_size(&how));
        } else {
            taken += invent(&how, target);
            is_exact &= is_text(letter);
            assigned++;
        }
    }
    stream->position += taken - (taken != 0);
    stream->may_end = 1;
    return assigned;
}

int MODEL(vscanf)(const char *format, va_list arguments) { return MODEL(vfscanf)(stdin, format, arguments); }
int MODEL(sscanf)(const char *text, const char *format, ...) { VARIADIC(format, MODEL(vsscanf)(text, format, rest)); }
int MODEL(fscanf)(void *file, const char *format, ...) { VARIADIC(format, MODEL(vfscanf)(file, format, rest)); }
int MODEL(scanf)(const char *format, ...) { VARIADIC(format, MODEL(vfscanf)(stdin, format, rest)); }
