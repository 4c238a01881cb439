// `custom` sends a program's own functions to built-in models.
// METADATA: custom_model.yaml
// FLAG: 151,1 152,1 200,1
// ENV: run_defaults
#include <stdlib.h>

void *pool_take(void *pool, size_t size);
void pool_give(void *pool, void *block);
int same_text(const char *a, const char *b);

void start(void *pool, int how, const char *word) {
    char *block = pool_take(pool, 6);
    block[5] = 1;
    if (how == 1) block[6] = 1;
    pool_give(pool, block);
    if (how == 2) block[0] = 1;
    if (how == 3 && same_text(word, "yes") && word[1] == 'e') exit(200);
}
