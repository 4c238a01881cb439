// planted_wide_printed.c, corrected.
// RUN: --entry start
#include <wchar.h>

int start(void) {
    wchar_t word[3] = {L'a', L'b', L'c'};
    return wprintf(L"%d %.3ls\n", 1, word);
}
