/* Each bug needs real calls, or a contract that names alone do not give. */
#include "notes.h"
#include <stdlib.h>
#include <string.h>

struct note { char *text; };
note *note_new(void) { return calloc(1, sizeof(note)); }
static void drop_text(note *n) { free(n->text); } /* bug: high */
void note_set(note *n, const char *text) { drop_text(n); n->text = strdup(text); }
void note_clear(note *n) { drop_text(n); }
void note_free(note *n) { drop_text(n); free(n); }

struct entry { char *label; };
entry *entry_new(void) { return calloc(1, sizeof(entry)); }
const char *entry_label(const entry *e) { return e->label; }
void entry_set_label(entry *e, const char *label) {
    free(e->label);
    e->label = strdup(label); /* bug: medium */
}

struct lexer { char *word; size_t used, room; };
int lexer_open(lexer **out) {
    *out = calloc(1, sizeof **out);
    (*out)->word = malloc((*out)->room = 8);
    return 0;
}
void lexer_feed(lexer *l, const char *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '%') { l->word[l->used++] = '_'; continue; } /* bug: high */
        if (l->used + 1 >= l->room) l->word = realloc(l->word, l->room *= 2);
        l->word[l->used++] = data[i];
    }
}
void lexer_free(lexer *l) { free(l->word); free(l); }

int count_digits(const char *text, size_t size, const struct sink *sink, void *user) {
    if (sink->on_begin(user) != 0) return -1;
    size_t i = 0;
    while (i < size && text[i] >= '0' && text[i] <= '9') i++;
    return i > 0 && text[i] == '.'; /* bug: high */
}

static int quoted(struct cursor *c) { return c->content[c->offset] == '"'; } /* bug: medium */
int after_comma(struct cursor *c) {
    if (c->offset >= c->length || c->content[c->offset] != ',') return 0;
    c->offset++;
    return quoted(c);
}
void cursor_open(struct cursor *c, const unsigned char *data, size_t size) {
    c->content = data, c->length = size, c->offset = 0;
}

int stream_init_(stream *s, const char *version, int size) {
    if (strcmp(version, STREAM_VERSION) || size != sizeof *s) return -1;
    s->state = calloc(4, 1);
    return 0;
}
int stream_step(stream *s) {
    unsigned char *counts = s->state;
    for (; s->avail_in; s->avail_in--, s->next_in++)
        if (*s->next_in >= '0' && *s->next_in <= '4') counts[*s->next_in - '0']++; /* bug: high */
    return 0;
}
void stream_end(stream *s) { free(s->state); }

int is_dotted(const char *first, const char *afterLast) {
    if (first >= afterLast || *first++ != '[') return 0;
    if (first >= afterLast || *first++ != '.') return 0;
    return *first == ']'; /* bug: high */
}

static int spread(const int *counts) {
    unsigned char ranks[600];
    int k = 0;
    for (int i = 0; i < 12; i++)
        for (int j = 0; j < counts[i]; j++) ranks[k++] = (unsigned char)i; /* bug: high */
    return k ? ranks[0] : 0;
}
int read_ranks(const unsigned char *data, size_t size) {
    int counts[12];
    if (size == 0 || data[0] != 'R') return -1;
    for (size_t i = 0; i < 12; i++) counts[i] = i + 1 < size ? data[i + 1] : 0;
    return spread(counts);
}

int read_name(FILE *file) {
    char name[4] = {0};
    for (int c, at = 0; (c = getc(file)) == '#';) name[at++] = (char)c; /* bug: high */
    return name[0];
}

int has_option(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (argv[i][0] == '-' && argv[i][1] == 0) return argv[i + 1][0]; /* bug: high */
    return 0;
}

struct writer { char *out; size_t room, used; int version; };
writer *writer_new(void) { return calloc(1, sizeof(writer)); }
void writer_set_version(writer *w, int version) { w->version = version; }
void writer_set_output(writer *w, char *out, size_t size) { w->out = out, w->room = size, w->used = 0; }
void writer_put(writer *w) {
    if (w->version != 1 || w->room + w->used < 4) return;
    memcpy(w->out + w->used, "text", 4); /* bug: high */
    w->used += 4;
}

int entry_quote(char *dest, const entry *e, int maxChars) {
    int length = e->label ? (int)strlen(e->label) : 0;
    if (length + 2 > maxChars) return -1;
    dest[0] = dest[length + 1] = '"';
    if (length) memcpy(dest + 1, e->label, length);
    dest[length + 2] = 0; /* bug: medium */
    return 0;
}

/* Three lines overflow for one mistake. */
char *escaped(const char *text) {
    char *start = malloc(strlen(text) + 2), *out = start;
    for (; *text; text++) {
        if (*text == '<') *out++ = '\\'; /* bug: high */
        else if (*text == '>') continue;
        *out++ = *text;
    }
    *out = 0;
    return start;
}
