// On constants, the models give what the C library gives. A failed line exits with its number.
// METADATA: library.yaml
// FLAG: 200
// ENV: trace_bounds checker_nullderef KO_CHECKER_UBI
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
// CFLAGS: -fno-builtin

#define CHECK(condition) if (!(condition)) exit(__LINE__)

static int prints(const char *expected, const char *format, ...) {
    char text[80];
    va_list rest;
    va_start(rest, format);
    return vsnprintf(text, sizeof text, format, rest) == strlen(expected) && !strcmp(text, expected);
}

void goals(void) {
    char *end, text[16] = "a,,b c", word[8];
    int a, b, used;
    double real;
    CHECK(prints("-5|   42|42   |-0042|+7| 7", "%d|%5d|%-5d|%05d|%+d|% d", -5, 42, 42, -42, 7, 7));
    CHECK(prints("0x1f|0X1F|017|0|  007||ff", "%#x|%#X|%#o|%#x|%5.3d|%.0d|%hhx", 31, 31, 15, 0, 7, 0, -1));
    CHECK(prints("-9223372036854775808 18446744073709551615", "%ld %zu", LONG_MIN, ULONG_MAX));
    CHECK(prints("-2147483648 4294967295 0x000a", "%d %u %#06x", INT_MIN, UINT_MAX, 10));
    CHECK(prints("ab|  abc|x  |(nil)|0x10|%", "%.2s|%*s|%*c|%p|%p|%%", "abc", 5, "abc", -3, 'x', NULL, (void *)16));
    CHECK(prints("1.50|-001.5|+1e+10|0.100000|2.5", "%.2f|%06.1f|%+g|%f|%Lg", 1.5, -1.5, 1e10, 0.1, 2.5L));
    CHECK(strtol(" -0x1Fg", &end, 0) == -31 && *end == 'g');
    CHECK(strtol("0x", &end, 16) == 0 && *end == 'x');
    CHECK(strtol("0778", &end, 0) == 63 && *end == '8');
    CHECK(strtol(" + 1", &end, 10) == 0 && !strcmp(end, " + 1"));
    CHECK(strtol("-9223372036854775808", NULL, 10) == LONG_MIN && strtoul("-1", NULL, 10) == ULONG_MAX && !errno);
    CHECK(strtoul("18446744073709551616", NULL, 10) == ULONG_MAX && errno == ERANGE);
    CHECK(strtod("-12.625x", &end) == -12.625 && *end == 'x' && strtod("1e3", &end) == 1000 && !*end);
    CHECK(sscanf("12 ab,0x1f 2.5", "%d %7[^,],%i%n %lf", &a, word, &b, &used, &real) == 4);
    CHECK(a == 12 && !strcmp(word, "ab") && b == 31 && used == 10 && real == 2.5);
    CHECK(sscanf("  ", "%d", &a) == EOF && sscanf("x", "%d", &a) == 0 && sscanf("1234", "%2d%*1d%d", &a, &b) == 2 && b == 4);
    CHECK(!strcmp(strtok(text, ", "), "a") && !strcmp(strtok(NULL, ", "), "b") && strtok(NULL, ",") && !strtok(NULL, ","));
    CHECK(!strstr("abc", "bcd") && strspn("", "a") == 0 && !strrchr("abc", 'd') && !*strrchr("abc", 0));
    CHECK(strcasecmp("ab", "ABC") < 0 && strcasecmp("b", "A") > 0 && !strncasecmp("abX", "ABy", 2));
    for (int c = -1; c < 256; c++) {
        CHECK(!isalpha(c) == !(isalpha)(c) && !isdigit(c) == !(isdigit)(c) && !isalnum(c) == !(isalnum)(c));
        CHECK(!isspace(c) == !(isspace)(c) && !isblank(c) == !(isblank)(c) && !iscntrl(c) == !(iscntrl)(c));
        CHECK(!isprint(c) == !(isprint)(c) && !isgraph(c) == !(isgraph)(c) && !ispunct(c) == !(ispunct)(c));
        CHECK(!isupper(c) == !(isupper)(c) && !islower(c) == !(islower)(c) && !isxdigit(c) == !(isxdigit)(c));
        CHECK((*__ctype_tolower_loc())[c] == (tolower)(c) && (*__ctype_toupper_loc())[c] == (toupper)(c));
    }
    CHECK(floor(-1.5) == -2 && ceil(1.25) == 2 && round(-2.5) == -3 && rint(2.5) == 2 && trunc(1e300) == 1e300);
    CHECK(pow(2, 10) == 1024 && fmod(7, 4) == 3 && sqrt(6.25) == 2.5 && fmax(NAN, 1) == 1);
    exit(200);
}
