#include <stddef.h>

typedef struct vault vault;
void vault_library_start(void);
vault *vault_new(const char *owner);
int vault_unlock(vault *v, const char *phrase, unsigned long code);
int vault_choose(vault *v, int drawer);
int vault_first(vault *v);
int vault_put(vault *v, const char *p, int q);
void vault_free(vault *v);

typedef struct reader reader;
typedef struct { int kind; } token;
typedef struct { int depth; } event;
reader *reader_new(const char *text);
int reader_token(reader *r, token *out);
int reader_event(reader *r, event *out);
