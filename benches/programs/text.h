// The text that each program works on: the files that its arguments name, one after another.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct text {
    char *bytes;
    size_t size;
};

static struct text read_text(char **paths) {
    struct text text;
    FILE *all = open_memstream(&text.bytes, &text.size);
    for (; *paths; paths++) {
        FILE *file = fopen(*paths, "r");
        assert(file);
        char piece[4096];
        for (size_t size; (size = fread(piece, 1, sizeof piece, file));)
            fwrite(piece, 1, size, all);
        fclose(file);
    }
    fclose(all);
    return text;
}

// Makes a document of the text's words: `line` starts each line, and `word` is a format for each word.
static struct text mark_up(struct text text, const char *start, const char *line, const char *word, const char *end) {
    struct text document;
    FILE *out = open_memstream(&document.bytes, &document.size);
    fputs(start, out);
    for (char *at = text.bytes; *at;) {
        int length = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
        if (length)
            fprintf(out, word, length, at, length, at);
        else if (*at == '\n')
            fputs(line, out);
        at += length ? length : 1;
    }
    fputs(end, out);
    fclose(out);
    return document;
}
