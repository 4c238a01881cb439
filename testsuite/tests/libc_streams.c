// What scanf, fgets and the POSIX calls deliver is what the real ones can.
// RUN: --entry goals
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wchar.h>

void goals(int which, int number) {
    char text[4], copy[4], digits[10];
    wchar_t wide[2];
    unsigned value;
    long count;
    FILE *file = tmpfile();
    DIR *folder;
    struct dirent *entry;
    switch (which) {
    case 0: if (scanf("%1u", &value) == 1) digits[value] = 0; break;
    case 1: if (scanf("%3s%n", text, &number) == 1) assert(number >= strlen(text)); break;
    case 2: if (fgets(text, 4, file)) assert(ftell(file) >= strlen(text)); break;
    case 3: if (fgets(text, 4, file) && strchr(text, '\n')) assert(!feof(file)); break;
    case 4: text[printf("%s!", "ab")] = 0; break;
    case 5: sprintf(text, "%2$s%1$d", 1, "a"), assert(text[0] == 'a'); break;
    case 6: if ((count = readlink("x", text, 3)) >= 0) text[count] = 0; break;
    case 7: if (getcwd(text, 4)) strcpy(copy, text); break;
    case 8: if (!gethostname(text, 4)) strcpy(copy, text); break;
    case 9: if ((count = recvfrom(0, text, 3, 0, NULL, NULL)) >= 0) text[count] = 0; break;
    case 10:
        if (!(folder = opendir("."))) break;
        if ((entry = readdir(folder))) assert(strlen(entry->d_name) < 256);
        closedir(folder);
        break;
    case 11:
        assert(scanf("%3[a-z]", text) != 0); // FINDING: 171
        break;
    case 12:
        assert(scanf("name=%3s", text) != 0); // FINDING: 171
        break;
    case 13:
        scanf("%2ls", wide); // FINDING: 152
        break;
    case 14:
        if (scanf("%2x", &value) == 1) assert(value != -15u); // FINDING: 171
        break;
    case 15:
        if (fgets(text, 4, file)) assert(!feof(file)); // FINDING: 171
        break;
    case 16:
        if (getc(file) == EOF) assert(!(file->_flags & _IO_EOF_SEEN)); // FINDING: 171
        break;
    case 17:
        strcpy(digits, strerror(number)); // FINDING: 152
        break;
    case 18:
        swprintf(wide, sizeof wide, L"%d", 1234); // FINDING: 152
        break;
    }
}
