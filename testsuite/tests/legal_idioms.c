// Idioms that lie close to an error of rows, last arrays, copies, variadic arguments, literals or results.
// RUN: --entry start
#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct old_style { int length; char data[1]; };
struct roomy { int length; char data[16]; };
struct point { float at[3]; };
struct padded { char kind; int value; };

static int sum(const int *values, int count) { return count ? *values + sum(values + 1, count - 1) : 0; }

static void flat_walks(unsigned k) {
    int cells[3][4] = {0};
    struct point points[2] = {0};
    assert(cells[0][k % 12] == 0 && sum(cells[1], 8) == 0 && sum(&cells[0][0], 12) == 0);
    memset(cells[0], 0, sizeof cells);
    memset(points[0].at, 0, sizeof points);
}

static void flexible_arrays(struct old_style *given) {
    struct { struct roomy head; char rest[16]; } joined;
    struct roomy *block = malloc(sizeof *block + 16);
    given->data[20] = joined.head.data[20] = 1;
    if (block) block->data[20] = 1;
    free(block);
}

static void copies(void) {
    struct padded one = {0}, *same = &one;
    char text[8] = "abcd";
    one = *same;
    memcpy(text + 4, text, 4);
}

/* As wrappers of `open` do, it reads an argument that may not be there. */
static int with_mode(int flags, ...) {
    va_list list;
    va_start(list, flags);
    int mode = va_arg(list, int);
    va_end(list);
    return flags ? mode : 0;
}

static void literals(unsigned k) {
    const int *outer = (int[]){1, 2};
    for (int i = 0; i < 2; i++) {
        const int *inner = k & 1 ? (int[]){i, i} : outer;
        if (i) {
            assert(inner[1] > 0);
        }
        switch (k & 2) {
        case 0: assert(sum(inner, 2) >= 0); break;
        default: continue;
        }
    }
    if ((outer = (int[]){3, 4})[0]) assert(outer[1] == 4);
}

struct padded start(struct old_style *given, unsigned k) {
    struct padded result;
    if (given) flexible_arrays(given);
    flat_walks(k), copies(), literals(k);
    result.kind = 1, result.value = with_mode(0);
    return result;
}
