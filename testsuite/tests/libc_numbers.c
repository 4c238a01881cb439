// Input stays symbolic through ctype, byte swaps and the functions that read numbers.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 208 209 210
// ENV: run_defaults
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct input {
    char text[22];
};

void goals(int which, struct input in, unsigned word) {
    char *s = in.text, *end;
    unsigned char c = word;
    int a, b;
    s[which == 4 ? 21 : 6] = 0;
    switch (which) {
    case 0: if (isxdigit(c) && !isdigit(c) && toupper(c) == 'E' && !isupper(c)) exit(200); break;
    case 1: if ((ispunct)(c) && c > 'z' && (tolower)(c) == '~') exit(201); break;
    case 2: if (atoi(s) == -4711) exit(202); break;
    case 3: if (strtoul(s, &end, 0) == 0xbee && *end == ';') exit(203); break;
    case 4: errno = 0; strtol(s, NULL, 10); if (errno == ERANGE) exit(204); break;
    case 5: if (ntohl(word) == 0x01020304 && c == 1) exit(205); break;
    case 6: if (sscanf(s, "%d,%x", &a, &b) == 2 && a == 12 && b == 0xf) exit(206); break;
    case 7: if (sscanf(s, "k=%2[a-c]", s + 8) == 1 && s[9] == 'c') exit(207); break;
    case 8: s[3] = 0; if (atof(s) == 2.5) exit(208); break;
    case 9: if ((abs)(word) == 77 && (int)word < 0) exit(209); break;
    case 10: if (strtol(s, NULL, 36) == 36 * 35 + 10) exit(210); break;
    }
}
