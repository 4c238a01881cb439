/* Faults that only `--uninitialised` and `--leaks` report, marked as in faults.c. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct flags { unsigned known : 1, unknown : 1; };
volatile int zero, sink;
void *volatile reachable;

static int pass_on(int value) { return value + 1; }

__attribute__((noinline)) static void lose(void) {
    for (int i = 0; i < 8; i++) sink = *(char *)calloc(24, 1); // FAULT leak 157
}

#define CASE(name) if (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
    int scalar, array[4], *heap = reachable = malloc(16);
    char text[4];
    struct flags flags, copy;
    if (zero) scalar = argc;
    flags.known = array[0] = heap[0] = text[0] = 1;
    copy = flags;
    if (copy.known && array[zero] && heap[zero]) sink = 1;
    CASE("scalar") if (pass_on(scalar)) sink = 1; // FAULT scalar 150
    CASE("array") if (array[zero + 1]) sink = 1; // FAULT array 150
    CASE("heap") sink = array[heap[1] & 3]; // FAULT heap 150
    CASE("grown") if (((int *)realloc(heap, 400))[50]) sink = 1; // FAULT grown 150
    CASE("bit") if (copy.unknown) sink = 1; // FAULT bit 150
    CASE("string") puts(text); // FAULT string 150
    CASE("printed") printf("%d", scalar); // FAULT printed 150
    CASE("written") fwrite(array + 1, sizeof *array, 3, stdout); // FAULT written 150
    CASE("leak") lose();
    return 0;
}
