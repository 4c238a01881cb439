/* Many functions fault from some invented state. Lines that public calls can make fault say so. */
#include "ring.h"
#include <assert.h>
#include <string.h>

static const char digits[8] = "0123456";

static int read_digit(unsigned index) {
    return digits[index]; /* bug: medium */
}
static int relay(unsigned index) { return read_digit(index + 1); }
int reaches_bug(unsigned index) { return index < 8 ? relay(index) : 0; }

/* It has external linkage, but no header declares it. */
int helper(unsigned index) { return digits[index]; }
int guards_helper(unsigned index) { return index < 8 ? helper(index) : 0; }

struct ring {
    int used;
    int slots[4];
    long (*visit)(unsigned);
};
int ring_last(struct ring *ring) { return ring->used > 0 ? ring->slots[ring->used - 1] : 0; }
void ring_push(struct ring *ring, int value) {
    if (ring->used == 4) ring->used = 0;
    ring->slots[ring->used++] = value;
}
void ring_push_too_far(struct ring *ring, int value) {
    if ((unsigned)ring->used > 4) return;
    ring->slots[ring->used] = value;
}

int requires_positive(int count) {
    assert(count > 0);
    return 100 / count;
}

static int is_given(int *context) {
    if (!context) return 0;
    return 1;
}
int uses_context(int *context) { return is_given(context) + *context; }
int forgets_null(int *pointer) {
    int sum = 0;
    if (pointer) sum++;
    return sum + *pointer;
}

static int widths[16];
void make_widths(void) {
    for (int kind = 0; kind < 16; kind++) widths[kind] = kind + 1;
}
int divides_by_width(unsigned char kind) { return 64 / widths[kind & 15]; }

static long visit_digit(unsigned index) {
    return index <= 8 ? digits[index] : 0;
}
long (*const default_visit)(unsigned) = visit_digit;
int dispatches(struct ring *ring, unsigned index) { return ring->visit(index); }

int checksum(const unsigned char *p, int q) { return q > 0 && q < 4 ? p[q] : 0; }

int tag_of(const char *name) { return name[-1]; }

int first_byte(const unsigned char *data, size_t size) {
    int given = 0;
    if (data) given++;
    return size > 0 ? data[0] : given;
}

int last_of(const char *name) { return name[strlen(name) - 1]; } /* bug: high */

/* Two integers after a buffer are the size and the number of its items. */
void fills_items(char *buf, size_t size, size_t nitems) {
    if (size && size < 4 && nitems && nitems < 4) buf[size * nitems - 1] = 0;
}

/* The size of the input says nothing of the output. */
void expands(const char *source, char *dest, int inputSize) {
    if (inputSize > 0 && inputSize < 4) dest[inputSize] = *source;
}

int reads_handle(void *handle) { return digits[((struct ring *)handle)->used]; }

static int copies_match(char *out, const char *window, unsigned char distance) {
    return out - distance >= window ? out[-distance] : 0;
}
int has_history(char *out, size_t out_len, unsigned char distance) {
    return out_len ? copies_match(out, out - 256, distance) : 0;
}
int follows_window(const char *window, char *out, size_t out_len, unsigned char distance) {
    if (!out_len || window + 256 != out) return 0;
    return out[-distance];
}
int lacks_history(char *out, size_t out_len, unsigned char distance) {
    return out_len ? out[-distance] : 0;
}

int ring_newest(struct ring *ring) {
    int copy[4] = {0};
    for (int i = 0; i < ring->used; i++) return 0;
    return copy[ring->used - 1];
}

/* It has the type of `release`, and is never put there. */
static void clears_slots(void *slots, short count) { ((int *)slots)[count] = 0; }
void (*const default_clear)(void *, short) = clears_slots;
int releases(void (*release)(void *, short)) {
    int handle = 0;
    release(&handle, 1);
    return handle;
}

/* Only a table leads here, and its text has two bytes for each letter. */
static int starts_with_a(const char *text) { return text[0] == 0 && text[1] == 'a'; }
int (*const wide_tests[])(const char *) = {starts_with_a};

int requires_order(int low, int high) {
    if (low == high) return 0;
    assert(low < high);
    return 1;
}
int requires_aligned(const void *pointer) {
    assert(!((size_t)pointer & 1));
    return 1;
}

int takes_more(int what, ...) {
    __builtin_va_list rest;
    __builtin_va_start(rest, what);
    return what == 7 ? *__builtin_va_arg(rest, int *) : 0;
}

int loads_ring(struct ring *ring, const void *image, size_t ring_size) { return ring->used; }
