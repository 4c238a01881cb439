// On constants, the models give what the C library gives. A failed line exits with its number.
// METADATA: library.yaml
// FLAG: 200
// ENV: run_defaults
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
// CFLAGS: -fno-builtin

#define CHECK(condition) if (!(condition)) exit(__LINE__)

static int prints(const char *expected, const char *format, ...) {
    char text[80];
    va_list rest;
    va_start(rest, format);
    return vsnprintf(text, sizeof text, format, rest) == strlen(expected) && !strcmp(text, expected);
}

char *__xpg_basename(char *path), *dirname(char *path);

static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }

void goals(void) {
    char *end, text[16] = "a,,b c", word[8];
    int a, b, used;
    double real;
    errno = 0;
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
    errno = 0;
    CHECK(wcstol(L"99999999999999999999999", NULL, 10) == LONG_MAX && errno == ERANGE);
    CHECK(isnan(sqrt(-1)) && errno == EDOM && !malloc(ULONG_MAX) && errno == ENOMEM);
    CHECK(!strcmp(strerror(ENOENT), "No such file or directory") && prints("Cannot allocate memory", "%m"));
    wchar_t wide[8];
    CHECK(sscanf("abc d", "%7ls", wide) == 1 && !wcscmp(wide, L"abc") && prints("  ab|abc", "%4.2ls|%ls", wide, wide));
    CHECK(!strcmp(__xpg_basename(strcpy(text, "/a/b/")), "b") && !strcmp(__xpg_basename(strcpy(text, "//")), "/"));
    CHECK(!strcmp(dirname(strcpy(text, "/a//b/")), "/a") && !strcmp(dirname(strcpy(text, "/a")), "/"));
    CHECK(!strcmp(dirname(strcpy(text, "a/")), ".") && !strcmp(dirname(strcpy(text, "/")), "/"));
    CHECK(!putenv(strcpy(text, "A=1")) && !strcmp(getenv("A"), "1"));
    int items[3] = {4, 5};
    size_t count = 2;
    CHECK(lfind(&(int){5}, items, &count, 4, compare) == items + 1 && !lfind(&(int){6}, items, &count, 4, compare));
    CHECK(lsearch(&(int){6}, items, &count, 4, compare) == items + 2 && count == 3);
    struct tm *date = gmtime(&(time_t){1709251199});
    CHECK(date->tm_year == 124 && date->tm_mon == 1 && date->tm_mday == 29 && date->tm_wday == 4 && date->tm_hour == 23);
    date = gmtime(&(time_t){-1});
    CHECK(date->tm_year == 69 && date->tm_yday == 364 && date->tm_wday == 3 && date->tm_sec == 59);
    FILE *file = fmemopen("12 ab\ncd", 8, "r");
    CHECK(fscanf(file, "%d", &a) == 1 && a == 12 && getc(file) == ' ' && !strcmp(fgets(word, 8, file), "ab\n"));
    CHECK(!feof(file) && fread(word, 1, 8, file) == 2 && word[1] == 'd' && feof(file) && !fclose(file));
    char *words[] = {"x", "-vn3", "--si", "9", "-q", "file"};
    struct option options[] = {{"size", required_argument, NULL, 's'}, {0}};
    CHECK(getopt(6, words, "vn:") == 'v' && getopt(6, words, "vn:") == 'n' && !strcmp(optarg, "3"));
    CHECK(getopt_long(6, words, "", options, NULL) == 's' && optarg == words[3]);
    CHECK(getopt(6, words, "v") == '?' && optopt == 'q' && getopt(6, words, "v") == -1 && optind == 5);
    exit(200);
}
