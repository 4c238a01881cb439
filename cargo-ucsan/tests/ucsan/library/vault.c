/* No search guesses how to open the vault, but its example shows it. */
#include "vault.h"

#include <stdlib.h>
#include <string.h>

struct vault { int is_open; char *drawer; };

void vault_library_start(void) {}

vault *vault_new(const char *owner) { return owner && !*owner ? NULL : calloc(1, sizeof(vault)); }

int vault_unlock(vault *v, const char *phrase, unsigned long code) {
    for (; *phrase; phrase++) code = (code ^ code >> 7) * 0x9e3779b97f4a7c15 + (unsigned char)*phrase;
    v->is_open = (code ^ code >> 7) * 0x9e3779b97f4a7c15 == KEY;
    return v->is_open ? 0 : -1;
}

int vault_choose(vault *v, int drawer) {
    if (!v->is_open || drawer != 3) return -1;
    free(v->drawer);
    v->drawer = calloc(1, 8);
    return 0;
}

int vault_first(vault *v) { return v->drawer[0]; }

int vault_put(vault *v, const char *p, int q) {
    if (!v->drawer || q < 2) return -1;
    if (p[0] == '@') v->drawer[(p[1] & 127) % 9] = 1; /* bug: high */
    return 0;
}

void vault_free(vault *v) { free(v->drawer), free(v); }

/* Events are made of tokens, so a caller takes the one or the other. */
struct reader { char *text; size_t at; int depth, kinds[4]; };

reader *reader_new(const char *text) {
    reader *r = calloc(1, sizeof *r);
    r->text = strdup(text);
    return r;
}

static int next(reader *r) {
    while (r->text[r->at] == ' ' || r->text[r->at] == '\n') r->at++;
    int c = r->text[r->at];
    if (c == '(' && r->depth == 4) return 0;
    if (c == ')' && r->depth == 0) return 0;
    if (c) r->at++;
    r->depth += (c == '(') - (c == ')');
    return c;
}

int reader_token(reader *r, token *out) { return out->kind = next(r), 0; }

int reader_event(reader *r, event *out) {
    int c = next(r), *open = &r->kinds[0];
    *open += (c == '(') - (c == ')');
    out->depth = r->kinds[*open % 4];
    return 0;
}
