// planted_wide_line.c, corrected.
// RUN: --entry start
#include <stdio.h>
#include <wchar.h>

void start(void) {
    wchar_t line[8];
    volatile char table[8];
    if (fgetws(line, 8, stdin) && line[0] == L'q') table[4] = 1;
}
