/* Reading lines. A line is any string in which nothing follows a newline, so its length is one
   expression and does not split the path. */
#include <stdlib.h>
#include <string.h>

struct stream *SHARED(_stream_of)(void *file);
int SHARED(_has_line)(void *file);
int fgetc(void *file);
extern void *stdin;

enum { LONGEST = 255 };

/* Writes a line of at most `length` characters and its terminator, or nothing at the end of the file. */
static int read_line(char *to, size_t length, int last, void *file) {
    int first = SHARED(_stream_of)(file)->has_pushed ? fgetc(file) : -1;
    if (first < 0 && !SHARED(_has_line)(file)) return 0;
    __model_fill_input(to, length + 1);
    length = __model_pin(length);
    if (first >= 0) to[0] = first;
    to[length] = 0;
    for (size_t i = length < LONGEST ? length : LONGEST; i-- > 1;) to[i] = SELECT(to[i - 1] == (char)last, 0, to[i]);
    return 1;
}

char *MODEL(fgets)(char *to, int size, void *file) { return size > 0 && read_line(to, size - 1, '\n', file) ? to : NULL; }

char *MODEL(gets)(char *to) { return read_line(to, (uint16_t)__model_fresh_input(), '\n', stdin) ? to : NULL; }

long MODEL(getdelim)(char **line, size_t *size, int last, void *file) {
    if (!*line || *size <= LONGEST) {
        char *larger = realloc(*line, LONGEST + 1);
        if (!larger) return -1;
        *line = larger, *size = LONGEST + 1;
    }
    if (!read_line(*line, LONGEST, last, file)) return -1;
    size_t length = strlen(*line);
    if (length == LONGEST) __model_imprecise();
    /* A line that starts with a zero byte still has that byte. */
    (*line)[1] = SELECT(length, (*line)[1], 0);
    return length + (length == 0);
}

long MODEL(getline)(char **line, size_t *size, void *file) { return MODEL(getdelim)(line, size, '\n', file); }
