/* Searches that the runtime has no primitive for. Each is one expression over a window of the text,
   so paths grow with the logarithm of its length. */
#include <string.h>

enum { FIRST_WINDOW = 32, LAST_WINDOW = 2048 };

/* `span` bytes can be read, of which the first `length` count. Only the length may be input. */
struct text {
    const unsigned char *bytes;
    size_t length, span;
};

static size_t span_of(size_t length) {
    if (!__model_is_input(length)) return length;
    for (size_t span = FIRST_WINDOW; span <= LAST_WINDOW; span *= 4)
        if (length <= span) return span;
    return __model_concretise_once(length);
}

#define TEXT(name, start, count) \
    struct text name = {(const unsigned char *)(start), count, 0}; \
    name.span = span_of(name.length); \
    unsigned char name##_copy[__model_is_input(name.length) ? name.span + 1 : 1]; \
    if (__model_is_input(name.length) && name.span) { \
        __model_peek(name##_copy, name.bytes, name.span); \
        name.bytes = name##_copy; \
    }

/* A test of the text at an index. */
typedef int test(const struct text *text, size_t index, const struct text *other);

/* The first index that passes, or the text's length. */
static size_t first(const struct text *text, test *passes, const struct text *other) {
    size_t low = 0, high = 0;
    for (; high < text->span; high++) {
        int hit = passes(text, high, other);
        if (__model_is_input(hit)) continue;
        if (hit) break;
        low += low == high;
    }
    size_t found = high;
    while (high-- > low) found = SELECT(passes(text, high, other), high, found);
    return MIN(found, text->length);
}

static int is_in(const struct text *text, size_t index, const struct text *set) {
    int found = 0;
    for (size_t i = 0; i < set->span; i++) found |= (i < set->length) & (set->bytes[i] == text->bytes[index]);
    return found;
}

static int is_not_in(const struct text *text, size_t index, const struct text *set) {
    return is_in(text, index, set) ^ 1;
}

static int matches(const struct text *text, size_t index, const struct text *word, int any_case) {
    int same = index + word->length <= text->length;
    for (size_t i = 0; i < word->span && index + i < text->span && (__model_is_input(same) || same); i++) {
        int a = text->bytes[index + i], b = word->bytes[i];
        same &= (i >= word->length) | (any_case ? TO_LOWER(a) == TO_LOWER(b) : a == b);
    }
    return same;
}

static int starts(const struct text *text, size_t index, const struct text *word) {
    return matches(text, index, word, 0);
}

static int starts_in_any_case(const struct text *text, size_t index, const struct text *word) {
    return matches(text, index, word, 1);
}

static size_t search(const char *start, size_t length, test *passes, const char *with, size_t with_length) {
    TEXT(text, start, length)
    TEXT(other, with, with_length)
    return first(&text, passes, &other);
}

static char *find(const char *start, size_t length, test *passes, const char *with, size_t with_length) {
    size_t index = search(start, length, passes, with, with_length);
    return index < length ? (char *)start + index : NULL;
}

static char *find_word(const char *start, size_t length, test *passes, const char *word, size_t word_length) {
    return word_length ? find(start, length, passes, word, word_length) : (char *)start;
}

/* Checks a range that is about to be searched. */
static size_t checked(const void *memory, size_t size) {
    __model_check(memory, size);
    return size;
}

/* Whether constant characters alone end a span, and where. The text then needs no terminator. */
static int ends_early(const char *s, const char *set, int is_member, size_t *length) {
    if (__model_is_input((uintptr_t)s) || __model_is_input(strlen(set))) return 0;
    for (*length = 0; !__model_is_input(s[*length]); ++*length)
        if (!s[*length] || (strchr(set, s[*length]) != NULL) != is_member) return 1;
    return 0;
}

size_t MODEL(strspn)(const char *s, const char *set) {
    size_t length;
    return ends_early(s, set, 1, &length) ? length : search(s, strlen(s), is_not_in, set, strlen(set));
}

size_t MODEL(strcspn)(const char *s, const char *set) {
    size_t length;
    return ends_early(s, set, 0, &length) ? length : search(s, strlen(s), is_in, set, strlen(set));
}

char *MODEL(strpbrk)(const char *s, const char *set) { return find(s, strlen(s), is_in, set, strlen(set)); }
char *MODEL(strstr)(const char *s, const char *word) { return find_word(s, strlen(s), starts, word, strlen(word)); }

char *MODEL(strcasestr)(const char *s, const char *word) {
    return find_word(s, strlen(s), starts_in_any_case, word, strlen(word));
}

void *MODEL(memmem)(const void *memory, size_t size, const void *word, size_t length) {
    /* A window needs a first byte, which an empty buffer lacks. */
    if (!size) return checked(word, length) ? NULL : (void *)memory;
    return find_word(memory, checked(memory, size), starts, word, checked(word, length));
}

static void *last(const char *start, size_t length, unsigned char byte) {
    TEXT(text, start, length)
    size_t after = 0;
    for (size_t i = 0; i < text.span; i++) after = SELECT((i < length) & (text.bytes[i] == byte), i + 1, after);
    return after ? (char *)start + (after - 1) : NULL;
}

void *MODEL(memrchr)(const void *memory, int byte, size_t size) { return size ? last(memory, checked(memory, size), byte) : NULL; }
char *MODEL(strrchr)(const char *s, int byte) { return last(s, strlen(s) + 1, byte); }

int MODEL(strncasecmp)(const char *a, const char *b, size_t most) {
    size_t a_length = strnlen(a, most), b_length = strnlen(b, most);
    size_t count = MIN(MIN(a_length, b_length) + 1, most);
    /* A constant string bounds the comparison, however long the other is. */
    size_t span = !__model_is_input(b_length) ? b_length + 1 : !__model_is_input(a_length) ? a_length + 1 : span_of(count);
    if (!most) return 0;
    unsigned char x[span + 1], y[span + 1];
    __model_peek(x, a, span);
    __model_peek(y, b, span);
    int order = 0;
    while (span--) {
        int difference = TO_LOWER(x[span]) - TO_LOWER(y[span]);
        order = SELECT(span < count, SELECT(difference != 0, difference, order), 0);
    }
    return order;
}

int MODEL(strcasecmp)(const char *a, const char *b) { return MODEL(strncasecmp)(a, b, SIZE_MAX); }
