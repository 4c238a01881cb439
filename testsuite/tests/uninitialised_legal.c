// Bit-fields, padding, an unused operand, formatted text and zeroed blocks are no uninitialised use.
// METADATA: uninitialised_legal.yaml
// FLAG: 200
// ENV: run_defaults
#include <stdio.h>
#include <stdlib.h>

struct flags { unsigned ready : 1, mode : 3, unset : 4; };
struct padded { char tag; long value; };

void start(int x) {
    volatile struct flags flags;
    flags.ready = 1;
    flags.mode = 5;
    struct padded padded;
    padded.tag = 1;
    padded.value = 2;
    volatile struct padded copy = padded;
    int *volatile escaped = malloc(sizeof(int)), *maybe = escaped;
    if (x > 0) *maybe = 3;
    int loaded = *maybe, chosen = x > 0 ? loaded : 4;
    char text[8];
    snprintf(text, sizeof text, "%d", flags.mode);
    char *volatile zeroed = calloc(4, 4);
    if (flags.ready && copy.tag + copy.value == 3 && chosen == 4 && text[0] == '5' && !text[1] && !zeroed[15])
        exit(200);
}
