// Under UCSan's rules a file opens, a read fills its buffer, and errno starts as zero.
// METADATA: library.yaml
// FLAG: 200
// ABSENT: 199
// ENV: trace_bounds checker_nullderef KO_CHECKER_UBI
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void goals(void) {
    char text[8];
    if (errno) exit(199);
    FILE *file = fopen("/no/such/file", "rb");
    if (!file || fread(text, 1, sizeof text, file) != sizeof text) exit(199);
    if (text[7] == 'z') exit(200);
}
