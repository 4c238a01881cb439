/* Wide strings. Each length is a path of its own. */
#include <stdlib.h>
#include <string.h>

enum { MOST = 64 };

size_t MODEL(wcsnlen)(const wchar_t *string, size_t most) {
    size_t i = 0;
    while (GOES_ON(i < most, i, MOST) && GOES_ON(string[i], i, MOST)) i++;
    return i;
}

size_t MODEL(wcslen)(const wchar_t *string) { return MODEL(wcsnlen)(string, SIZE_MAX); }

wchar_t *MODEL(wmemmove)(wchar_t *to, const wchar_t *from, size_t count) {
    return memmove(to, from, count * sizeof *to);
}

wchar_t *MODEL(wmemcpy)(wchar_t *to, const wchar_t *from, size_t count) { return memcpy(to, from, count * sizeof *to); }

wchar_t *MODEL(wmemset)(wchar_t *to, wchar_t c, size_t count) {
    memset(to, 0, count * sizeof *to);
    for (size_t i = __model_concretise(count); i--;) to[i] = c;
    return to;
}

static int compare(const wchar_t *a, const wchar_t *b, size_t most, int terminated) {
    for (size_t i = 0; GOES_ON(i < most, i, MOST); i++)
        if (!GOES_ON((a[i] == b[i]) & ((a[i] != 0) | !terminated), i, MOST)) return (a[i] > b[i]) - (a[i] < b[i]);
    return 0;
}

int MODEL(wmemcmp)(const wchar_t *a, const wchar_t *b, size_t count) { return compare(a, b, count, 0); }
int MODEL(wcsncmp)(const wchar_t *a, const wchar_t *b, size_t most) { return compare(a, b, most, 1); }
int MODEL(wcscmp)(const wchar_t *a, const wchar_t *b) { return compare(a, b, SIZE_MAX, 1); }

wchar_t *MODEL(wmemchr)(const wchar_t *memory, wchar_t c, size_t count) {
    for (size_t i = 0; GOES_ON(i < count, i, MOST); i++)
        if (!GOES_ON(memory[i] != c, i, MOST)) return (wchar_t *)memory + i;
    return NULL;
}

wchar_t *MODEL(wcschr)(const wchar_t *string, wchar_t c) { return MODEL(wmemchr)(string, c, MODEL(wcslen)(string) + 1); }

wchar_t *MODEL(wcsrchr)(const wchar_t *string, wchar_t c) {
    for (size_t i = MODEL(wcslen)(string) + 1; i--;)
        if (string[i] == c) return (wchar_t *)string + i;
    return NULL;
}

wchar_t *MODEL(wcscpy)(wchar_t *to, const wchar_t *from) { return MODEL(wmemcpy)(to, from, MODEL(wcslen)(from) + 1); }

wchar_t *MODEL(wcsncpy)(wchar_t *to, const wchar_t *from, size_t count) {
    size_t length = MODEL(wcsnlen)(from, count);
    memset(to + length, 0, (count - length) * sizeof *to);
    return MODEL(wmemcpy)(to, from, length);
}

wchar_t *MODEL(wcsncat)(wchar_t *to, const wchar_t *from, size_t most) {
    size_t length = MODEL(wcsnlen)(from, most);
    MODEL(wmemcpy)(to + MODEL(wcslen)(to), from, length)[length] = 0;
    return to;
}

wchar_t *MODEL(wcscat)(wchar_t *to, const wchar_t *from) { return MODEL(wcsncat)(to, from, SIZE_MAX); }

wchar_t *MODEL(wcsdup)(const wchar_t *from) {
    size_t count = MODEL(wcslen)(from) + 1;
    wchar_t *copy = malloc(count * sizeof *copy);
    return copy ? MODEL(wmemmove)(copy, from, count) : NULL;
}
