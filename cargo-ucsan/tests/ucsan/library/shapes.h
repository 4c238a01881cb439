#include <stddef.h>

void *pipe_create(void);
void pipe_feed(void *context, const char *data, size_t size);
void pipe_destroy(void *context);

struct options { int is_strict, level; };
void options_init(struct options *o);
int check(const struct options *o, const char *text);

enum style { BOLD = 1, WIDE = 2, SLANTED = 4 };
int styled(enum style flags, const char *text);

int next_escape(const char **cursor);
size_t word_length(const char *data, size_t size);

void switch_off(void);
int keyword(const char *text);

struct route { int stops[4]; };
struct router { struct route *route; int errors; };
void route_parse(struct router *r, const char *text);
void route_clear(struct route *route);

int first_value(const char *text, const char *(*rename)(const char *));
int last_weight(const char *text);
int tagged(const char *text);
int text_version(const char *text);
int data_version(const char *data, size_t size);
