/* Reading lines. A line is any string in which nothing follows a newline, so its length is one
   expression and does not split the path. */
#include <stdlib.h>
#include <string.h>

struct stream *SHARED(_stream_of)(void *file);
int SHARED(_has_line)(void *file);
int fgetc(void *file);
extern void *stdin;

enum { FIRST_ROOM = 120, LONGEST = 255, LONGEST_COUNTED = 1024 };

/* As `read_line`, from memory of the program. Returns the length. */
static size_t copy_line(char *to, size_t length, int last, void *file) {
    size_t done = 0;
    for (int c = ~last; c != last && done < length && (c = fgetc(file)) >= 0;) to[done++] = c;
    if (done) to[done] = 0;
    return done;
}

/* Writes a line of at most `length` characters and its terminator, or nothing at the end of the file. */
static int read_line(char *to, size_t length, int last, void *file) {
    struct stream *stream = SHARED(_stream_of)(file);
    if (stream->data) return copy_line(to, length, last, file) != 0;
    int first = stream->has_pushed ? fgetc(file) : -1;
    if (first < 0 && !SHARED(_has_line)(file)) return 0;
    __model_fill_input(to, length + 1);
    length = __model_concretise(length);
    if (first >= 0) to[0] = first;
    to[length] = 0;
    /* The first character is counted already. */
    size_t left = stream->sized ? stream->size - stream->position : 0;
    int has_last = 0;
    for (size_t i = length < LONGEST ? length : LONGEST; i-- > 1;) {
        int follows_last = to[i - 1] == (char)last;
        to[i] = SELECT(stream->sized ? follows_last | (i > left) : follows_last, 0, to[i]);
        has_last |= follows_last;
    }
    size_t count = strnlen(to, length < LONGEST_COUNTED ? length : LONGEST_COUNTED);
    stream->position += count - (count != 0);
    stream->may_end = (has_last ^ 1) & (count < length);
    return 1;
}

char *MODEL(fgets)(char *to, int size, void *file) {
    if (!__model_is_input(size) && size == 1) return *to = 0, to;
    return size > 0 && read_line(to, size - 1, '\n', file) ? to : NULL;
}

/* In the C locale each byte is a character. */
wchar_t *MODEL(fgetws)(wchar_t *to, int size, void *file) {
    if (size <= 0) return NULL;
    size = __model_concretise(size);
    char line[size];
    memset(line, 0, size);
    if (!MODEL(fgets)(line, size, file)) return NULL;
    for (int i = 0; i < size; i++) to[i] = line[i] & 0x7f;
    return to;
}

char *MODEL(gets)(char *to) { return read_line(to, (uint16_t)__model_fresh_input(), '\n', stdin) ? to : NULL; }

/* A line that fills what is input may go on, with letters that are not. */
static long lengthen(char **line, size_t *size) {
    __model_imprecise();
    if (!(uint8_t)__model_fresh_input()) return LONGEST;
    char *larger = realloc(*line, LONG_TEXT + 1);
    if (!larger) return -1;
    memset(larger + LONGEST - 1, 'a', LONG_TEXT - LONGEST + 1);
    larger[LONG_TEXT] = 0;
    *line = larger, *size = LONG_TEXT + 1;
    return LONG_TEXT;
}

/* From memory of the program, into a buffer that grows when glibc's does. */
static long copy_whole_line(char **line, size_t *size, int last, void *file) {
    if (!*line || !*size) {
        if (!(*line = malloc(FIRST_ROOM))) return -1;
        *size = FIRST_ROOM;
    }
    struct stream *stream = SHARED(_stream_of)(file);
    if (stream->has_pushed) __model_give_up();
    size_t left = SELECT(stream->size > stream->position, stream->size - stream->position, 0);
    if (!left) return stream->ended = 1, -1;
    const unsigned char *start = stream->data + stream->position, *end = memchr(start, last, left);
    size_t length = end ? (size_t)(end - start) + 1 : left;
    if (length >= *size) {
        size_t room = SELECT(length >= 2 * *size, length + 1, 2 * *size);
        char *larger = realloc(*line, room);
        if (!larger) return -1;
        *line = larger, *size = room;
    }
    memmove(*line, start, length);
    (*line)[length] = 0;
    stream->position += length;
    stream->ended = !end;
    return length;
}

long MODEL(getdelim)(char **line, size_t *size, int last, void *file) {
    if (SHARED(_stream_of)(file)->data) return copy_whole_line(line, size, last, file);
    if (!*line || *size <= LONGEST) {
        char *larger = realloc(*line, LONGEST + 1);
        if (!larger) return -1;
        *line = larger, *size = LONGEST + 1;
    }
    if (!read_line(*line, LONGEST, last, file)) return -1;
    size_t length = strlen(*line);
    if (length == LONGEST) return lengthen(line, size);
    /* A line that starts with a zero byte still has that byte. */
    (*line)[1] = SELECT(length, (*line)[1], 0);
    return length + (length == 0);
}

long MODEL(getline)(char **line, size_t *size, void *file) { return MODEL(getdelim)(line, size, '\n', file); }
