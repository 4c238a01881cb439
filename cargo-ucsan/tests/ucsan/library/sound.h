#include <stddef.h>

typedef struct node node;
node *node_new(const char *name);
void node_add(node *parent, node *child);
node *node_first(node *parent);
void node_remove(node *parent, node *child);
void node_delete(node *n);

typedef struct { int *items; size_t used, room; } stack;
int stack_init(stack *s);
void stack_push(stack *s, int item);
int stack_load(stack *s, const char *text);
int stack_pop(stack *s);
int stack_at(const stack *s, size_t index);
void stack_release(stack *s);

typedef struct reader reader;
reader *reader_new(void);
void reader_set_input(reader *r, const char *text);
int reader_peek(reader *r);

typedef struct row row;
typedef struct cell cell;
row *row_parse(const char *text);
cell *row_first(row *r);
cell *cell_next(cell *c);
int cell_is(cell *c, const char *text);

typedef struct source source;
source *source_new(void);
void source_set_context(source *s, void *context);
void source_delete(source *s);

enum colour { RED, GREEN, BLUE, COLOUR_COUNT };
const char *colour_name(enum colour c);
unsigned green_sum(const unsigned char *pixels, size_t count);
unsigned image_sum(const unsigned char *image, int width, int height);
int key_parity(const unsigned char key[16]);
void escape(char *out, const char *text);
int fits(const char *name, size_t max_len);
void make_buffer(char **buf, size_t len);
int load_16(const char *p);
int describe(const char *format, ...);

struct hidden;
int hidden_value(struct hidden *h);
int defined_elsewhere(int x);

typedef int sound_bool;
void indent(const char *text, sound_bool is_wide);

#define PAIRS_FOLD 0x4
#define PAIRS_NO_LENGTH_CHECK 0x4000
int last_pair(const unsigned char *data, size_t size, unsigned options);
int convert(const char *text, int planes);

void clock_start(void);
void clock_stop(void);
int clock_tick(void);

void quote_all(char *out, size_t n, const char *in);

enum tally_kind { TALLY_A, TALLY_B, TALLY_KINDS };
void tally_reset(enum tally_kind kind);
int describe_list(const char *format, __builtin_va_list rest);
