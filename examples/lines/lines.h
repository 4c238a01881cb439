// Splits text that arrives in pieces, as from a socket, into lines.
#ifndef LINES_H
#define LINES_H
#include <stddef.h>

typedef struct lines lines;

lines *lines_new(void);
void lines_free(lines *reader);

// Appends `size` bytes. Returns 0, or -1 if memory ran out.
int lines_feed(lines *reader, const char *data, size_t size);

// Copies the next whole line to `line`, which has room for 80 bytes, and cuts it short to fit.
// Returns 1, or 0 if no line is complete yet.
int lines_next(lines *reader, char *line);

#endif
