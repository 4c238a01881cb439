// An overflow behind a line of wide characters.
// RUN: --entry start
#include <stdio.h>
#include <wchar.h>

void start(void) {
    wchar_t line[8];
    volatile char table[4];
    if (fgetws(line, 8, stdin) && line[0] == L'q') table[4] = 1; // FINDING: 152
}
