// Input stays symbolic through wide strings, and an overflow is found at its call.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 152,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>
#include <wchar.h>

void goals(int which, wchar_t a, wchar_t b) {
    wchar_t text[] = {L'<', a, b, 0}, copy[8], small[3];
    switch (which) {
    case 0: if (wcslen(text) == 2) exit(200); break;
    case 1: if (!wcscmp(text, L"<\u20acx")) exit(201); break;
    case 2: if (wcschr(text, L'\u03bb') == text + 2) exit(202); break;
    case 3: if (!wcscmp(wcscat(wcscpy(copy, text), text), L"<z<z")) exit(203); break;
    case 4: if (!wmemcmp(wmemset(copy, a, 2), L"kk", 2)) exit(204); break;
    case 5: if (wcsdup(text)[1] == 0x1f600) exit(205); break;
    case 6: if (wcslen(text) > 3) exit(199); break;
    case 7: wcscpy(small, text); break;
    }
}
