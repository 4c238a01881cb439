// No string lies so high that a result of `strchr` or `strstr` wraps around to null.
// RUN: --entry start --budget 500ms
#include <assert.h>
#include <string.h>

void start(const char *text) {
    const char *mark = strchr(text, '<'), *pair = strstr(text, "<>");
    if (text[0] && text[1] == '<') assert(mark);
    if (text[0] && text[1] == '<' && text[2] == '>') assert(pair);
}
