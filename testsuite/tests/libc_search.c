// Input stays symbolic through the string functions that search, compare and split.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 208 209 210 211
// ENV: run_defaults
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

struct input {
    char text[12];
    wchar_t wide[4];
};

void goals(int which, struct input in) {
    char *s = in.text, *rest = s, copy[12];
    s[11] = in.wide[3] = 0;
    switch (which) {
    case 0: if (strspn(s, "abc") == 5 && s[5] == 'x') exit(200); break;
    case 1: if (strcspn(s, ",;") == 7 && s[7]) exit(201); break;
    case 2: if (strpbrk(s, "=:") == s + 3) exit(202); break;
    case 3: if (strstr(s, "key") == s + 4) exit(203); break;
    case 4: if (strrchr(s, '/') == s + 6 && strchr(s, '/') == s + 2) exit(204); break;
    case 5: if (!strcasecmp(s, "Host") && s[1] == 'O') exit(205); break;
    case 6: if (memmem(s, 11, "\0\1", 2) == s + 8) exit(206); break;
    case 7: if (strsep(&rest, ":") && rest == s + 3 && !strcmp(rest, "ok")) exit(207); break;
    case 8: if ((s = strtok(s, " ")) == in.text + 1 && !strcmp(s, "a") && strtok(NULL, " ")) exit(208); break;
    case 9: if (wcslen(in.wide) == 2 && !wcscmp(in.wide, L"\x3b1\x3b2")) exit(209); break;
    case 10: if (memccpy(copy, s, '!', 12) == copy + 4 && copy[1] == 'z') exit(210); break;
    case 11: if (strcasestr(s, "GET") == s + 1 && s[1] == 'g') exit(211); break;
    }
}
