// A finding is not high if it needs a failing call or an inexact model, and stays high if it does not.
// RUN: --entry goals --min-confidence medium
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void goals(int which, time_t time) {
    char text[4];
    FILE *file;
    switch (which) {
    case 0: text[read(0, text, 3)] = 0; break;
    case 1: fclose(fopen("x", "r")); break;
    case 2: if (printf("%d", which) == 9) abort(); break;
    case 3: if (time == 0 && gmtime(&time)->tm_year != 70) abort(); break;
    case 4:
        text[read(0, text, 4)] = 0; // FINDING: 152
        break;
    case 5:
        if ((file = fopen("x", "r")) && getc(file) == 'x') abort(); // FINDING: 171
        break;
    }
}
