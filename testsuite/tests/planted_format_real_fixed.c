// planted_format_real.c, corrected.
// RUN: --entry start
#include <stdio.h>

void start(void) {
    printf("%f %f", 1.0, 2.0);
}
