/* Calls functions of the C library on seeded random arguments, and digests what each gives. Run natively,
   it prints the digests. Explored with them as EXPECTED, it asserts that the models give the same. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

enum { ROUNDS = 150, ROOM = 64 };

static uint64_t state, digest;
static char a[ROOM], b[ROOM], *end;
static wchar_t wide_a[ROOM], wide_b[ROOM];
static size_t n;

static uint64_t next(void) { return (state = state * 6364136223846793005u + 1442695040888963407u) >> 33; }
static int64_t number(void) { return (int64_t)(next() << 33 ^ next()) >> next() % 64; }
static void take(uint64_t value) { digest = (digest ^ value) * 1099511628211u; }
static void take_place(const void *found) { take(found ? (const char *)found - a : -1); }
static void take_sign(int order) { take((order > 0) - (order < 0)); }
static void take_text(const char *text) { do take(*text); while (*text++); }
static void take_real(double value) { take((union { double real; uint64_t bits; }){value}.bits); }

static void fill(char *text, wchar_t *wide, size_t most, const char *letters) {
    size_t length = next() % most, count = strlen(letters);
    memset(text, 0, ROOM);
    memset(wide, 0, ROOM * sizeof *wide);
    for (size_t i = 0; i < length; i++) wide[i] = (unsigned char)(text[i] = letters[next() % count]);
}

/* A random directive for `printf`, in `b`. */
static const char *directive(const char *size, const char *conversions) {
    char *at = b;
    *at++ = '%';
    for (const char *flag = "-+ #0"; *flag; flag++)
        if (next() % 4 == 0 && (*flag != '#' || !strchr(conversions, 'f'))) *at++ = *flag;
    if (next() % 2) *at++ = '1' + next() % 9;
    if (next() % 2) *at++ = '.', *at++ = '0' + next() % 9;
    at = stpcpy(at, size);
    at[0] = conversions[next() % strlen(conversions)], at[1] = 0;
    return b;
}

static int by_byte(const void *x, const void *y) { return *(const char *)x - *(const char *)y; }
static void take_key(void *key) { digest += *(char *)key; }
static void take_in_order(const void *node, VISIT order, int depth) { if (order == postorder || order == leaf) take_place(*(char **)node); }

static void trees(void) {
    void *root = NULL;
    for (char *key = a; *key; key++) take_place(*(char **)tsearch(key, &root, by_byte));
    for (char *key = b; *key; key++) take(!tfind(key, &root, by_byte)), take(!tdelete(key, &root, by_byte));
    twalk(root, take_in_order);
    tdestroy(root, take_key);
}

static void lines(void) {
    FILE *file = fmemopen(a, strlen(a) + 1, "r");
    size_t size = n;
    char *line = n ? malloc(n) : NULL;
    for (long length; (length = getdelim(&line, &size, ',', file)) > 0;) take(length), take(size), take_text(line);
    take(feof(file)), free(line), fclose(file);
    file = fmemopen(a, strlen(a) + 1, "r");
    take(fread(b, 1, n, file)), take(fgetc(file)), take(ungetc('x', file)), take(ftell(file)), take(!fgets(b, 6, file)), take_text(b);
    take(feof(file)), rewind(file), take(getc(file)), fclose(file);
}

#ifdef EXPECTED
static const uint64_t expected[] = {EXPECTED};
#define DONE(index) assert(digest == expected[index])
#else
#define DONE(index) printf("%luu,", digest)
#endif

/* Each is a path of its own, so that a report names every line that differs. */
#define CHECK(letters, ...)                                                                                  \
    if (index++, chosen == __LINE__) {                                                                       \
        state = __LINE__, digest = 0;                                                                        \
        for (int done = 0; done < ROUNDS; done++) {                                                          \
            fill(a, wide_a, 24, letters), fill(b, wide_b, 4, letters), n = next() % 12, errno = 0;           \
            __VA_ARGS__;                                                                                     \
            take(errno);                                                                                     \
            for (int i = 0; i < 32; i++) take(a[i] ^ wide_a[i] << 8);                                        \
        }                                                                                                    \
        DONE(index - 1);                                                                                     \
    }

#define WORDS "abAB,\xe9"
#define INTEGERS " -+00119978xXfz"
#define REALS " -0015..e"

void compare(int chosen) {
    int index = 0;
    CHECK(WORDS, take(strlen(a)), take(strnlen(a, n)))
    CHECK(WORDS, take_sign(strcmp(a, b)), take_sign(strncmp(a, b, n)), take_sign(memcmp(a, b, n)))
    CHECK(WORDS, take_sign(strcasecmp(a, b)), take_sign(strncasecmp(a, b, n)))
    CHECK(WORDS, take_place(strchr(a, *b)), take_place(strrchr(a, *b)), take_place(strchrnul(a, *b)))
    CHECK(WORDS, take_place(memchr(a, *b, n)), take_place(memrchr(a, *b, n)), take_place(rawmemchr(a, 0)))
    CHECK(WORDS, take_place(strstr(a, b)), take_place(strcasestr(a, b)), take_place(memmem(a, n, b, strlen(b))))
    CHECK(WORDS, take(strspn(a, b)), take(strcspn(a, b)), take_place(strpbrk(a, b)))
    CHECK(WORDS, take_place(stpcpy(a + n, b)), take_place(strcat(a, b)), take_place(strncat(a, b, n % 3)))
    CHECK(WORDS, take_place(stpncpy(a, b, n)), take_place(strncpy(a + 12, b, n)))
    CHECK(WORDS, take_place(memccpy(a, b, ',', n)), take_place(mempcpy(a + 12, b, n)), memmove(a + 1, a, n))
    CHECK(WORDS, take_place(strtok_r(a, b, &end)), take_place(end), take_place(strtok_r(NULL, b, &end)), take_place(end))
    CHECK(WORDS, end = a, take_place(strsep(&end, b)), take_place(end), take_place(strsep(&end, b)), take_place(end))
    CHECK(WORDS, end = strndup(a, n), take_text(end), free(end))
    CHECK("//a.", a[n] = 0, end = strdup(a), take_text(dirname(end)), free(end))
    CHECK("//a.", a[n] = 0, end = strdup(a), take_text(basename(end)), free(end))
    CHECK(WORDS, take(wcslen(wide_a)), take_sign(wcscmp(wide_a, wide_b)), take_sign(wcsncmp(wide_a, wide_b, n)))
    CHECK(WORDS, wcsncat(wide_a, wide_b, n % 3), wcsncpy(wide_a, wide_b, n), take(!wcsrchr(wide_a, 'a')))
    CHECK(INTEGERS, end = a, take(strtol(a, &end, (int[]){0, 8, 10, 16, 36}[n % 5])), take_place(end))
    CHECK(INTEGERS, end = a, take(strtoul(a, &end, (int[]){0, 8, 10, 16, 36}[n % 5])), take_place(end))
    CHECK("0123456789", take(strtol(a, NULL, 10)), take(atoi(a)), take(strtoul(a, NULL, 16)))
    CHECK(REALS, take_real(strtod(a, &end)), take_place(end), take_real(strtof(a, NULL)))
    CHECK(" -+0129,", int x = 0, y = 0; take(sscanf(a, "%d,%3d", &x, &y)), take(x), take(y))
    CHECK("ab ,", char x[ROOM] = "", y[ROOM] = ""; take(sscanf(a, "%5s %[^,]", x, y)), take_text(x), take_text(y))
    CHECK(WORDS, directive("", "diuoxX"), take(snprintf(a, n + 8, b, (int)number())))
    CHECK(WORDS, directive("l", "diuoxX"), take(sprintf(a, b, number())))
    CHECK(WORDS, directive("hh", "dux"), take(sprintf(a, b, (int)number())))
    CHECK(WORDS, directive("", "feg"), take(snprintf(a, 30, b, number() / 64.0)))
    CHECK(WORDS, directive("", "s"), take(snprintf(a, n, b, "letters")))
    CHECK(WORDS, int c = next() % 257 - 1; take(!isalnum(c)), take(!isspace(c)), take(!ispunct(c)), take(toupper(c)), take(tolower(c)))
    CHECK(WORDS, double x = (int)number() / 4.0; take_real(floor(x)), take_real(ceil(x)), take_real(round(x)), take_real(rint(x)), take_real(trunc(x)))
    CHECK(WORDS, trees())
    CHECK(WORDS, lines())
    CHECK(WORDS, qsort(a, strlen(a), 1, by_byte), take_place(bsearch(b, a, strlen(a), 1, by_byte)), take_place(lfind(b, a, &n, 1, by_byte)))
    CHECK(WORDS, take_place(strtok(a, b)), take_place(strtok(NULL, b)), take_place(strtok(NULL, ",")))
    CHECK(WORDS, bcopy(b, a, n), bzero(a + 16, n), take(strxfrm(a + 28, b, 4)), take(asprintf(&end, "%s%zu", b, n)), take_text(end), free(end))
    CHECK(WORDS, wmemset(wide_a, 'z', n), wmemmove(wide_a + 1, wide_a, n), wcscat(wide_a, wide_b), take(wcsnlen(wide_a, n)), take(!wcschr(wide_a, 'b')))
    CHECK(WORDS, take(!wmemchr(wide_a, 'b', n)), take_sign(wmemcmp(wide_a, wide_b, n)), wcscpy(wide_a, wide_b), wmemcpy(wide_a + 8, wide_b, n))
    CHECK(WORDS, int c = next() % 257 - 1; take(!isalpha(c)), take(!isblank(c)), take(!iscntrl(c)), take(!isdigit(c)), take(!isgraph(c)), take(!islower(c)), take(!isprint(c)), take(!isupper(c)), take(!isxdigit(c)), take(!isascii(c)), take(toascii(c)))
    CHECK(WORDS, long x = number() / 2; take(abs((short)x)), take(labs(x)), take(llabs(x)), take(ffs(x)), take(ffsl(x)), take(div(x, n + 1).rem), take(ldiv(x, n + 1).quot), take(htonl(x)), take(htons(x)), take(ntohl(x)), take(ntohs(x)))
    CHECK(WORDS, double x = (int)number() / 4.0, y = (int)number(); take_real(fabs(x)), take_real(copysign(x, y)), take_real(fmin(x, y + .125)), take_real(fmax(x, y + .125)), take_real(sqrt(fabs(x))), take(lround(x)), take(lrint(x)))
    CHECK(WORDS, float x = (short)number() / 4.0f; take_real(floorf(x)), take_real(ceilf(x)), take_real(roundf(x)), take_real(rintf(x)), take_real(truncf(x)), take_real(sqrtf(fabsf(x))), take(lroundf(x)), take(lrintf(x)))
    CHECK(REALS, take_real(atof(a)), take(atol(a)), take_text(strerror(next() % 134)), take_text(strsignal(1 + next() % 31)))
    CHECK("ab=", a[n] = 0, b[0] = 'k', b[1] = 0, take(setenv(b, a, 1)), take(setenv(b, "", 0)), take_text(getenv(b)), take(unsetenv(b)), take(!getenv(b)))
    CHECK(WORDS, time_t t = number() >> 20; struct tm *d = gmtime(&t); take(d->tm_year), take(d->tm_yday), take(d->tm_mday), take(d->tm_wday), take(d->tm_sec))
}

#ifndef EXPECTED
int main(void) {
    for (int line = 0; line < __LINE__; line++) compare(line);
}
#endif
