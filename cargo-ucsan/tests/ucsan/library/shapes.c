/* Each bug is behind another shape of API. */
#include "shapes.h"

#include <stdlib.h>

static const int weights[4] = {1, 2, 3, 4};

void *pipe_create(void) { return calloc(1, 4); }
void pipe_destroy(void *context) { free(context); }

void pipe_feed(void *context, const char *data, size_t size) {
    if (size > 1 && data[0] == '#') ((char *)context)[(data[1] & 127) % 5] = 1; /* bug: high */
}

void options_init(struct options *o) { o->is_strict = 0, o->level = 1; }

int check(const struct options *o, const char *text) {
    return o->is_strict && text[0] == '#' ? weights[(text[1] & 127) % 5] : 0; /* bug: high */
}

int styled(enum style flags, const char *text) {
    return flags == (BOLD | SLANTED) && text[0] == '#' ? weights[(text[1] & 127) % 5] : 0; /* bug: high */
}

int next_escape(const char **cursor) {
    if (**cursor != '\\') return 0;
    *cursor += 2;
    return **cursor; /* bug: high */
}

size_t word_length(const char *data, size_t size) {
    size_t length = 0;
    if (!size) return 0;
    while ((unsigned)(data[length] - 'a') < 26) length++; /* bug: medium */
    return length;
}

/* No run may be left with what an earlier one has done. */
static int is_off;
void switch_off(void) { is_off = 1; }

int keyword(const char *text) {
    if (is_off || text[0] != 'k' || text[1] != 'e' || text[2] != 'y' || text[3] != '=') return 0;
    return weights[(text[4] & 127) % 5]; /* bug: high */
}
