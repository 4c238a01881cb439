#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct tree { struct tree *left, *right; unsigned slot; };
struct header { char name[8]; uint16_t len; };
struct hooks { int (*pick)(void); };

int external_index(void);
void external_fill(int *out);
void fatal(const char *why);
extern int external_level;
static int level = 1;

int lookup(int mode, unsigned index) {
    int table[4] = {1, 2, 3, 4};
    if (mode != 7 || index > 4)
        return 0;
    return table[index];
}

static int internal(unsigned index) {
    int table[4] = {0};
    return table[index & 7];
}

int calls_internal(void) { return internal(0); }

int walk(const struct tree *t) {
    int slots[4] = {0};
    if (t->left && t->left->right)
        return slots[t->left->right->slot];
    return 0;
}

static void release(char *block) { free(block); }

int stale(int early) {
    char *block = calloc(8, 1);
    if (early == 3)
        release(block);
    return block[2];
}

void twice(void) {
    char *block = malloc(1);
    free(block);
    free(block);
}

void not_heap(int n) {
    char local[4], *p = local;
    if (n == 1)
        free(p);
}

int scoped(void) {
    int *p;
    {
        int inner = 1;
        p = &inner;
    }
    return *p;
}

int unset(int n) {
    int value;
    if (n != 9)
        value = 1;
    if (value)
        return 2;
    return 3;
}

int tested_null(int *p) {
    if (!p)
        return *p;
    return 0;
}

int divide(int n) { return 100 / (n - 4); }

void asserts(int n) { assert(n != 12); }

void die(void) { abort(); }

void copy_name(const struct header *hdr, const char *from) {
    char name[16];
    if (hdr->len <= 17)
        memcpy(name, from, hdr->len);
}

void next_field(struct header *hdr, unsigned i) {
    if (i <= 8)
        hdr->name[i] = 0;
}

int decode(const uint8_t *buf, size_t len) {
    int sum = 0;
    if (len < 2 || buf[0] != 0x7f)
        return 0;
    const uint8_t *p = buf + 2;
    if (buf[1] & 1) sum += *p++;
    if (buf[1] & 2) sum += *p++;
    if (buf[1] & 4) sum += *p++;
    return sum;
}

int two_mistakes(int which, unsigned i) {
    int table[4] = {0};
    switch (which) {
    case 1: return table[i];
    case 2: return table[i + 1];
    }
    return 0;
}

int from_stub(void) {
    int table[4] = {0};
    if (external_index() != 5)
        return 0;
    return table[external_index() & 7];
}

int from_output(void) {
    int table[4] = {0}, index;
    external_fill(&index);
    return table[index & 7];
}

int from_callback(const struct hooks *hooks) {
    int table[4] = {0};
    return table[hooks->pick() & 7];
}

int stub_beside_the_point(unsigned index) {
    int table[4] = {0};
    if (external_index())
        table[0] = 1;
    return table[index];
}

int handled(unsigned index) {
    int table[4] = {0};
    if (index >= 4)
        fatal("out of range");
    return table[index];
}

int from_global(void) {
    int table[4] = {0};
    return table[level & 7];
}

int from_external_global(void) {
    int table[4] = {0};
    return table[external_level & 7];
}

int initial_global(unsigned index) {
    int table[4] = {0};
    return level == 1 ? table[index] : 0;
}

void set_level(int n) { level = n; }

int guessed(char *line) { return line[strlen(line) + 1]; }

long read(int, void *, unsigned long);

int from_read(int descriptor) {
    int table[4] = {0};
    unsigned char header[2];
    if (read(descriptor, header, 2) != 2 || header[0] != 'H')
        return 0;
    return table[header[1] & 7];
}

#include <stdio.h>

int from_file(void) {
    int table[4] = {0};
    char line[4];
    FILE *file = fopen("settings", "r");
    if (!file || getc(file) != '#' || !fgets(line, sizeof line, file))
        return 0;
    return table[line[0] & 7];
}
