/* Checks the ranges that the C library's memory and string functions touch. */
#include "check.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

#define WIDE sizeof(wchar_t)
#define ALL SIZE_MAX

size_t __ucsan_text(struct pointer p, size_t limit, size_t width) {
    size_t most = least(limit, least(room(p), PTRDIFF_MAX / 2) / width);
    size_t length = !most ? 0 : width == 1 ? strnlen((const char *)p.address, most) : wcsnlen((const wchar_t *)p.address, most);
    if (length == most && most < limit) reads(p, (length + 1) * width);
    __ucsan_use_range(p.site, (const void *)p.address, least(length + 1, limit) * width);
    return length;
}

static void moves(struct pointer to, struct pointer from, size_t length) {
    reads(from, length);
    may_write(to, length);
    __ucsan_copy_shadows(to.address, from.address, length);
}

/* Compilers use `memcpy` to assign a struct to itself, so the ranges may be the same. */
static void apart(struct pointer to, struct pointer from, size_t length) {
    if (to.address != from.address && least(to.address - from.address, from.address - to.address) < length)
        __ucsan_overlap(to.site, to.address, to.provenance, length);
}

static void moves_apart(struct pointer to, struct pointer from, size_t length) {
    moves(to, from, length);
    apart(to, from, length);
}

/* `strcpy`, or with a limit `strncpy`, which fills up with zeros. */
static void copies(struct pointer to, struct pointer from, size_t limit, size_t width) {
    size_t length = __ucsan_text(from, limit, width);
    writes(to, times(limit == ALL ? length + 1 : limit, width));
    apart(to, from, (limit == ALL ? length + 1 : length) * width);
}

static void appends(struct pointer to, struct pointer from, size_t limit, size_t width) {
    size_t start = __ucsan_text(to, ALL, width);
    size_t length = __ucsan_text(from, limit, width);
    writes(past(to, start * width), (length + 1) * width);
    /* The source may not start within the string that it is added to. */
    if (from.address - to.address < (start + length + 1) * width)
        __ucsan_overlap(to.site, to.address, to.provenance, (start + length + 1) * width);
    apart(past(to, start * width), from, (limit == ALL ? length + 1 : length) * width);
}

/* Only the characters up to the first difference need exist. */
static int compare(int (*function)(const char *, const char *, size_t), struct pointer a, struct pointer b, size_t limit) {
    size_t most = least(limit, least(room(a), room(b)));
    int order = most ? function((const char *)a.address, (const char *)b.address, most) : 0;
    if (order == 0 && most < limit && (!most || strnlen((const char *)a.address, least(most, PTRDIFF_MAX / 2)) == most)) {
        reads(a, most + 1);
        reads(b, most + 1);
    }
    return order;
}

/* Only the bytes up to the one that is found need exist. */
static void *search(struct pointer p, int byte, size_t limit) {
    size_t most = least(limit, room(p));
    void *found = most ? memchr((const void *)p.address, byte, most) : NULL;
    if (!found) reads(p, least(limit, most + 1));
    return found;
}

#define TO ARGUMENT(0, to)
#define FROM ARGUMENT(1, from)
#define RETURN_IN_FIRST(result) return within(&call, 0, result);

WRAP(void *, memcpy, (void *to, const void *from, size_t n), moves_apart(TO, FROM, n); RETURN_IN_FIRST(memcpy(to, from, n)))
WRAP(void *, memmove, (void *to, const void *from, size_t n), moves(TO, FROM, n); RETURN_IN_FIRST(memmove(to, from, n)))
WRAP(void *, mempcpy, (void *to, const void *from, size_t n), moves_apart(TO, FROM, n); RETURN_IN_FIRST(mempcpy(to, from, n)))
WRAP(void, bcopy, (const void *from, void *to, size_t n), moves(ARGUMENT(1, to), ARGUMENT(0, from), n); memmove(to, from, n);)
WRAP(void *, memset, (void *to, int byte, size_t n), writes(TO, n); RETURN_IN_FIRST(memset(to, byte, n)))
WRAP(void, bzero, (void *to, size_t n), writes(TO, n); memset(to, 0, n);)
WRAP(void, explicit_bzero, (void *to, size_t n), writes(TO, n); explicit_bzero(to, n);)
WRAP(void *, memccpy, (void *to, const void *from, int byte, size_t n), {
    const char *last = search(FROM, byte, n);
    moves(TO, FROM, last ? (size_t)(last - (const char *)from) + 1 : n);
    RETURN_IN_FIRST(memccpy(to, from, byte, n))
})
WRAP(wchar_t *, wmemcpy, (wchar_t *to, const wchar_t *from, size_t n), moves_apart(TO, FROM, times(n, WIDE)); RETURN_IN_FIRST(wmemcpy(to, from, n)))
WRAP(wchar_t *, wmemmove, (wchar_t *to, const wchar_t *from, size_t n), moves(TO, FROM, times(n, WIDE)); RETURN_IN_FIRST(wmemmove(to, from, n)))
WRAP(wchar_t *, wmemset, (wchar_t *to, wchar_t c, size_t n), writes(TO, times(n, WIDE)); RETURN_IN_FIRST(wmemset(to, c, n)))

WRAP(char *, strcpy, (char *to, const char *from), copies(TO, FROM, ALL, 1); RETURN_IN_FIRST(strcpy(to, from)))
WRAP(char *, stpcpy, (char *to, const char *from), copies(TO, FROM, ALL, 1); RETURN_IN_FIRST(stpcpy(to, from)))
WRAP(char *, strncpy, (char *to, const char *from, size_t n), may_write(TO, n); copies(TO, FROM, n, 1); RETURN_IN_FIRST(strncpy(to, from, n)))
WRAP(char *, stpncpy, (char *to, const char *from, size_t n), may_write(TO, n); copies(TO, FROM, n, 1); RETURN_IN_FIRST(stpncpy(to, from, n)))
WRAP(char *, strcat, (char *to, const char *from), appends(TO, FROM, ALL, 1); RETURN_IN_FIRST(strcat(to, from)))
WRAP(char *, strncat, (char *to, const char *from, size_t n), appends(TO, FROM, n, 1); RETURN_IN_FIRST(strncat(to, from, n)))
WRAP(wchar_t *, wcscpy, (wchar_t *to, const wchar_t *from), copies(TO, FROM, ALL, WIDE); RETURN_IN_FIRST(wcscpy(to, from)))
WRAP(wchar_t *, wcsncpy, (wchar_t *to, const wchar_t *from, size_t n), may_write(TO, times(n, WIDE)); copies(TO, FROM, n, WIDE); RETURN_IN_FIRST(wcsncpy(to, from, n)))
WRAP(wchar_t *, wcscat, (wchar_t *to, const wchar_t *from), appends(TO, FROM, ALL, WIDE); RETURN_IN_FIRST(wcscat(to, from)))
WRAP(wchar_t *, wcsncat, (wchar_t *to, const wchar_t *from, size_t n), appends(TO, FROM, n, WIDE); RETURN_IN_FIRST(wcsncat(to, from, n)))

/* An older library lacks these, and a build that probes for them must not find them here. */
#if __GLIBC_PREREQ(2, 38)
/* Both write only as much as fits. */
static void copies_some(struct pointer to, struct pointer from, size_t size) {
    size_t length = string(from);
    if (size) writes(to, least(length + 1, size));
}

WRAP(size_t, strlcpy, (char *to, const char *from, size_t n), copies_some(TO, FROM, n); return strlcpy(to, from, n);)
WRAP(size_t, strlcat, (char *to, const char *from, size_t n), {
    size_t used = __ucsan_text(TO, n, 1);
    copies_some(past(TO, used), FROM, n - used);
    return strlcat(to, from, n);
})
#endif

#define A ARGUMENT(0, a)
#define B ARGUMENT(1, b)

WRAP(size_t, strlen, (const char *a), return string(A);)
WRAP(size_t, strnlen, (const char *a, size_t n), return __ucsan_text(A, n, 1);)
WRAP(size_t, wcslen, (const wchar_t *a), return __ucsan_text(A, ALL, WIDE);)
WRAP(size_t, wcsnlen, (const wchar_t *a, size_t n), return __ucsan_text(A, n, WIDE);)
WRAP(char *, strdup, (const char *a), string(A); return allocated(&call, strdup(a));)
WRAP(char *, strndup, (const char *a, size_t n), __ucsan_text(A, n, 1); return allocated(&call, strndup(a, n));)
WRAP(wchar_t *, wcsdup, (const wchar_t *a), __ucsan_text(A, ALL, WIDE); return allocated(&call, wcsdup(a));)

WRAP(int, memcmp, (const void *a, const void *b, size_t n), reads(A, n); reads(B, n); return memcmp(a, b, n);)
WRAP(int, bcmp, (const void *a, const void *b, size_t n), reads(A, n); reads(B, n); return memcmp(a, b, n);)
WRAP(int, wmemcmp, (const wchar_t *a, const wchar_t *b, size_t n), reads(A, times(n, WIDE)); reads(B, times(n, WIDE)); return wmemcmp(a, b, n);)
WRAP(int, strcmp, (const char *a, const char *b), return compare(strncmp, A, B, ALL);)
WRAP(int, strncmp, (const char *a, const char *b, size_t n), return compare(strncmp, A, B, n);)
WRAP(int, strcasecmp, (const char *a, const char *b), return compare(strncasecmp, A, B, ALL);)
WRAP(int, strncasecmp, (const char *a, const char *b, size_t n), return compare(strncasecmp, A, B, n);)
WRAP(int, strcoll, (const char *a, const char *b), string(A); string(B); return strcoll(a, b);)
WRAP(int, wcscmp, (const wchar_t *a, const wchar_t *b), __ucsan_text(A, ALL, WIDE); __ucsan_text(B, ALL, WIDE); return wcscmp(a, b);)

/* Checks a scan afterwards, so that parsing a long string piece by piece stays linear. A scan that
   has left the object has only read. `end` is the last byte that it looked at. */
static const char *scanned(struct pointer p, const char *end) {
    reads(p, (address_t)end - p.address + 1);
    return end;
}

#define SCAN(end) (reads(A, 1), scanned(A, end))

WRAP(void *, memchr, (const void *a, int byte, size_t n), RETURN_IN_FIRST(search(A, byte, n)))
WRAP(void *, rawmemchr, (const void *a, int byte), RETURN_IN_FIRST(SCAN(rawmemchr(a, byte))))
WRAP(void *, memrchr, (const void *a, int byte, size_t n), reads(A, n); RETURN_IN_FIRST(memrchr(a, byte, n)))
WRAP(void *, memmem, (const void *a, size_t n, const void *b, size_t m), reads(A, n); reads(ARGUMENT(2, b), m); RETURN_IN_FIRST(memmem(a, n, b, m)))
WRAP(char *, strchrnul, (const char *a, int c), RETURN_IN_FIRST(SCAN(strchrnul(a, c))))
WRAP(char *, strchr, (const char *a, int c), const char *end = SCAN(strchrnul(a, c)); RETURN_IN_FIRST(*end == (char)c ? end : NULL))
WRAP(char *, strrchr, (const char *a, int c), string(A); RETURN_IN_FIRST(strrchr(a, c)))
WRAP(size_t, strspn, (const char *a, const char *b), string(B); return SCAN(a + strspn(a, b)) - a;)
WRAP(size_t, strcspn, (const char *a, const char *b), string(B); return SCAN(a + strcspn(a, b)) - a;)
WRAP(char *, strpbrk, (const char *a, const char *b), string(B); const char *end = SCAN(a + strcspn(a, b)); RETURN_IN_FIRST(*end ? end : NULL))
WRAP(wchar_t *, wcschr, (const wchar_t *a, wchar_t c), __ucsan_text(A, ALL, WIDE); RETURN_IN_FIRST(wcschr(a, c)))

static char *find_text(char *(*function)(const char *, const char *), struct pointer a, struct pointer b) {
    size_t length = string(b);
    reads(a, 1);
    char *found = function((const char *)a.address, (const char *)b.address);
    if (found) reads(a, (address_t)found - a.address + length);
    else string(a);
    return found;
}

WRAP(char *, strstr, (const char *a, const char *b), RETURN_IN_FIRST(find_text(strstr, A, B)))
WRAP(char *, strcasestr, (const char *a, const char *b), RETURN_IN_FIRST(find_text(strcasestr, A, B)))

/* The token and the rest lie in the text, or with none in the rest that the last call left. */
WRAP(char *, strtok_r, (char *a, const char *b, char **rest), {
    string(B);
    may_write(ARGUMENT(2, rest), sizeof *rest);
    if (!a) call.arguments[0] = __ucsan_provenance_at(rest);
    struct pointer text = ARGUMENT(0, a ? a : *rest);
    reads(text, 1);
    char *token = strtok_r(a, b, rest);
    scanned(text, *rest);
    wrote(ARGUMENT(2, rest), sizeof *rest);
    __ucsan_set_provenance(rest, text.provenance);
    RETURN_IN_FIRST(token)
})

WRAP(char *, strsep, (char **a, const char *b), {
    string(B);
    writes(A, sizeof *a);
    if (!*a) return NULL;
    struct pointer text = {call.site, (address_t)*a, __ucsan_provenance_at(a)};
    reads(text, 1);
    scanned(text, *a + strcspn(*a, b));
    char *token = strsep(a, b);
    __ucsan_set_provenance(a, *a ? text.provenance : 0);
    call.result = text.provenance;
    return token;
})

WRAP(char *, strtok, (char *a, const char *b), string(B); if (a) string(A); RETURN_IN_FIRST(strtok(a, b)))

/* The macros of <ctype.h> index this table, which has an entry for each number from -128 to 255. */
WRAP(const unsigned short **, __ctype_b_loc, (void), {
    const unsigned short **table = __ctype_b_loc();
    if (!__ucsan_provenance_at(table)) __ucsan_set_provenance(table, __ucsan_library_table(*table - 128, 384 * sizeof **table));
    return table;
})

/* After a number has been read from `text` up to `end`. */
static void parsed(struct pointer text, char *end, struct pointer result) {
    scanned(text, end);
    if (!result.address) return;
    writes(result, sizeof end);
    *(char **)result.address = end;
    __ucsan_set_provenance((void *)result.address, text.provenance);
}

#define PARSE(result, function, ...)                                                                         \
    char *end = (char *)a;                                                                                   \
    reads(A, 1);                                                                                             \
    __auto_type number = function(a, &end, ##__VA_ARGS__);                                                   \
    parsed(A, end, ARGUMENT(1, result));                                                                     \
    return number;

WRAP(long, strtol, (const char *a, char **b, int base), PARSE(b, strtol, base))
WRAP(long long, strtoll, (const char *a, char **b, int base), PARSE(b, strtoll, base))
WRAP(unsigned long, strtoul, (const char *a, char **b, int base), PARSE(b, strtoul, base))
WRAP(unsigned long long, strtoull, (const char *a, char **b, int base), PARSE(b, strtoull, base))

/* The names that glibc's headers choose from 2.38 on. No program calls them where they are missing. */
long __isoc23_strtol(const char *, char **, int) __attribute__((weak));
long long __isoc23_strtoll(const char *, char **, int) __attribute__((weak));
unsigned long __isoc23_strtoul(const char *, char **, int) __attribute__((weak));
unsigned long long __isoc23_strtoull(const char *, char **, int) __attribute__((weak));
WRAP(long, __isoc23_strtol, (const char *a, char **b, int base), PARSE(b, __isoc23_strtol, base))
WRAP(long long, __isoc23_strtoll, (const char *a, char **b, int base), PARSE(b, __isoc23_strtoll, base))
WRAP(unsigned long, __isoc23_strtoul, (const char *a, char **b, int base), PARSE(b, __isoc23_strtoul, base))
WRAP(unsigned long long, __isoc23_strtoull, (const char *a, char **b, int base), PARSE(b, __isoc23_strtoull, base))

WRAP(float, strtof, (const char *a, char **b), PARSE(b, strtof))
WRAP(double, strtod, (const char *a, char **b), PARSE(b, strtod))
WRAP(int, atoi, (const char *a), PARSE(NULL, strtol, 10))
WRAP(long, atol, (const char *a), PARSE(NULL, strtol, 10))
WRAP(long long, atoll, (const char *a), PARSE(NULL, strtoll, 10))
WRAP(double, atof, (const char *a), PARSE(NULL, strtod))

/* Sorting moves the bytes without their shadows. */
WRAP(void, qsort, (void *a, size_t count, size_t size, int (*order)(const void *, const void *)), {
    writes(A, times(count, size));
    qsort(a, count, size, order);
})
