/* Every function is right for a caller who keeps its contract, and faults for some who does not. */
#include "sound.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct node { char *name; node *first, *next; };
node *node_new(const char *name) {
    node *n = calloc(1, sizeof *n);
    n->name = strdup(name);
    return n;
}
void node_add(node *parent, node *child) { child->next = parent->first, parent->first = child; }
node *node_first(node *parent) { return parent->first; }
void node_remove(node *parent, node *child) {
    node **link = &parent->first;
    while (*link != child) link = &(*link)->next;
    *link = child->next;
    node_delete(child);
}
void node_delete(node *n) {
    if (!n) return;
    for (node *child = n->first, *next; child; child = next) next = child->next, node_delete(child);
    free(n->name), free(n);
}

int stack_init(stack *s) {
    s->used = 0;
    s->items = malloc((s->room = 2) * sizeof(int));
    return s->items != NULL;
}
void stack_push(stack *s, int item) {
    if (s->used == s->room) s->items = realloc(s->items, (s->room *= 2) * sizeof(int));
    s->items[s->used++] = item;
}
int stack_load(stack *s, const char *text) {
    if (*text == '!') s->used = s->room + 1;
    return *text != '!';
}
int stack_pop(stack *s) { return s->items[--s->used]; }
int stack_at(const stack *s, size_t index) { return s->items[index]; }
void stack_release(stack *s) { free(s->items); }

struct reader { const char *text; };
reader *reader_new(void) { return calloc(1, sizeof(reader)); }
void reader_set_input(reader *r, const char *text) {
    assert(!r->text);
    r->text = text;
}
int reader_peek(reader *r) { return r->text[0]; }

struct cell { int digit; };
struct row { cell *cells; };
row *row_parse(const char *text) {
    if (*text < '0' || *text > '3') return NULL;
    row *r = malloc(sizeof *r);
    r->cells = calloc(1, sizeof(cell));
    return r;
}
cell *row_first(row *r) { return r->cells; }
cell *cell_next(cell *c) { return c + 1; }
int cell_is(cell *c, const char *text) { return c->digit == *text; }

struct source { char **context; };
source *source_new(void) { return calloc(1, sizeof(source)); }
void source_set_context(source *s, void *context) { s->context = context; }
void source_delete(source *s) {
    if (s->context) free(*s->context);
    free(s);
}

const char *colour_name(enum colour c) {
    static const char *const names[COLOUR_COUNT] = {"red", "green", "blue"};
    return names[c];
}
unsigned green_sum(const unsigned char *pixels, size_t count) {
    unsigned sum = 0;
    for (size_t i = 0; i < count; i++) sum += pixels[3 * i + 2];
    return sum;
}
unsigned image_sum(const unsigned char *image, int width, int height) {
    unsigned sum = 0;
    for (int i = 0; i < width * height; i++) sum += image[i];
    return sum;
}
int key_parity(const unsigned char key[16]) { return (key[0] ^ key[15]) & 1; }
void escape(char *out, const char *text) {
    for (; *text; *out++ = *text++)
        if (*text == '"') *out++ = '\\';
    *out = 0;
}
int fits(const char *name, size_t max_len) { return strlen(name) <= max_len; }
void make_buffer(char **buf, size_t len) { *buf = malloc(len + 1); }
int load_16(const char *p) {
    short value;
    memcpy(&value, p, sizeof value);
    return value;
}
int describe(const char *format, ...) { return format[0]; }

struct hidden { int *value; };
int hidden_value(struct hidden *h) { return *h->value; }

void indent(const char *text, sound_bool is_wide) {
    char *room = malloc(is_wide == 1 ? 8 : 4);
    if (*text == '\t') memset(room, ' ', is_wide ? 8 : 4);
    free(room);
}

int last_pair(const unsigned char *data, size_t size, unsigned options) {
    if (size < 2 || data[size - 1] != '%') return 0;
    return options & PAIRS_NO_LENGTH_CHECK ? data[size] : -1;
}

int convert(const char *text, int planes) {
    if (strncmp(text, "P6", 2)) return -1;
    assert(planes <= 4);
    return 0;
}

static int *ticks;
void clock_start(void) { ticks = calloc(1, sizeof *ticks); }
void clock_stop(void) { free(ticks); }
int clock_tick(void) { return ticks ? ++*ticks : 0; }

/* `out` needs room for twice as many. */
void quote_all(char *out, size_t n, const char *in) {
    for (size_t i = 0; i < n && in[i]; i++) {
        if (in[i] == '"') *out++ = '"';
        *out++ = in[i];
    }
}

static int tallies[TALLY_KINDS];
void tally_reset(enum tally_kind kind) { tallies[kind] = 0; }

int describe_list(const char *format, __builtin_va_list rest) { return *format == '%' ? *__builtin_va_arg(rest, int *) : 0; }
