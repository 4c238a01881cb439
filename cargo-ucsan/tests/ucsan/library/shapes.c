/* Each bug is behind another shape of API. */
#include "shapes.h"

#include <stdlib.h>
#include <string.h>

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

void route_clear(struct route *route) { route->stops[0] = 0; }

/* The caller has to point the router at a route. */
void route_parse(struct router *r, const char *text) {
    route_clear(r->route);
    if (text[0] == '#') r->route->stops[0] = weights[(text[1] & 127) % 5]; /* bug: medium */
}

static const char *value_of(const char *text) { return text[0] == '#' && text[1] == '=' ? NULL : text; }
static int first_of(const char *text) { return *text; } /* bug: high */

/* The null that is followed is not the one that was passed. */
int first_value(const char *text, const char *(*rename)(const char *)) {
    return first_of(value_of(rename ? rename(text) : text));
}

int last_weight(const char *text) {
    /* Padding comes before it, and not the guard of another global. */
    static _Alignas(4096) int own[64];
    int count = text[0] == '#' && text[1] == '-' ? 0 : 1;
    const int *end = own + count;
    return end[-1]; /* bug: medium */
}

/* By the data, this reads near null or at a wild address. It is one mistake. */
int tagged(const char *text) {
    if (text[0] != '#' || !text[1]) return 0;
    return *(const char *)((size_t)(text[1] & 1) << 44); /* bug: high */
}

static int version_in(const char *data, size_t size) {
    size_t at = 0;
    for (const char *wanted = "ver"; *wanted; wanted++)
        if (at == size || data[at++] != *wanted) return 0;
    if (at == size || data[at++] != '.') return 0;
    return data[at] == '1'; /* bug: high */
}

/* The first covers all the code of the second, and its terminator hides the bug. */
int text_version(const char *text) { return version_in(text, strlen(text)); }
int data_version(const char *data, size_t size) { return version_in(data, size); }
