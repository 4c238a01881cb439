#include <stddef.h>
#include <stdio.h>

typedef struct note note;
note *note_new(void);
void note_set(note *n, const char *text);
void note_clear(note *n);
void note_free(note *n);

typedef struct entry entry;
entry *entry_new(void);
const char *entry_label(const entry *e);
void entry_set_label(entry *e, const char *label);

typedef struct lexer lexer;
int lexer_open(lexer **out);
void lexer_feed(lexer *l, const char *data, size_t size);
void lexer_free(lexer *l);

struct sink { int (*on_begin)(void *user); };
int count_digits(const char *text, size_t size, const struct sink *sink, void *user);

struct cursor { const unsigned char *content; size_t length, offset; };
void cursor_open(struct cursor *c, const unsigned char *data, size_t size);
int after_comma(struct cursor *c);

typedef struct { const unsigned char *next_in; unsigned avail_in; void *state; } stream;
#define STREAM_VERSION "1"
int stream_init_(stream *s, const char *version, int size);
#define stream_init(s) stream_init_((s), STREAM_VERSION, (int)sizeof(stream))
int stream_step(stream *s);
void stream_end(stream *s);

int is_dotted(const char *first, const char *afterLast);
int read_ranks(const unsigned char *data, size_t size);
int read_name(FILE *file);
typedef struct writer writer;
writer *writer_new(void);
void writer_set_version(writer *w, int version);
void writer_set_output(writer *w, char *out, size_t size);
void writer_put(writer *w);

int has_option(int argc, char **argv);
int entry_quote(char *dest, const entry *e, int maxChars);
char *escaped(const char *text);
