// This library has two bugs on purpose. docs/tutorial.md finds and fixes them.
#include "lines.h"

#include <stdlib.h>
#include <string.h>

struct lines {
    char *text;
    size_t size;
    const char *unread;
};

lines *lines_new(void) { return calloc(1, sizeof(lines)); }

void lines_free(lines *reader) {
    free(reader->text);
    free(reader);
}

int lines_feed(lines *reader, const char *data, size_t size) {
    if (size == 0) return 0;
    size_t done = reader->text ? reader->unread - reader->text : 0;
    char *text = realloc(reader->text, reader->size + size);
    if (!text) return -1;
    memcpy(text + reader->size, data, size);
    if (done == 0) reader->unread = text;
    reader->text = text;
    reader->size += size;
    return 0;
}

int lines_next(lines *reader, char *line) {
    if (!reader->text) return 0;
    const char *end = reader->unread;
    while (end != reader->text + reader->size && *end != '\n') end++;
    if (end == reader->text + reader->size) return 0;
    size_t length = end - reader->unread;
    if (length > 80) length = 80;
    memcpy(line, reader->unread, length);
    line[length] = '\0';
    reader->unread = end + 1;
    return 1;
}
