// A wide string with no terminator is printed.
// RUN: --entry start
#include <wchar.h>

int start(void) {
    wchar_t word[3] = {L'a', L'b', L'c'};
    return wprintf(L"%d %ls\n", 1, word); // FINDING: 152
}
