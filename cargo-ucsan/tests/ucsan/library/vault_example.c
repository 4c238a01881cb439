#include <string.h>

#include "vault.h"

static vault *opened(const char *phrase) {
    vault *v = vault_new(NULL);
    if (vault_unlock(v, phrase, 1000 + 234) != 0) return NULL;
    return v;
}

int main(void) {
    const char item[] = "a ring";
    vault *v;
    vault_library_start();
    v = opened("open \"sesame\"\n\377");
    vault_choose(v, 3);
    vault_put(v, item, strlen(item));
    int first = vault_first(v);
    vault_free(v);
    return first;
}
