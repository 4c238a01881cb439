/* The environment. A variable is unset or any string, and keeps its value through a run. */
#include <string.h>

enum { VARIABLES = 16, NAME = 64, VALUE = 512 };

static char names[VARIABLES][NAME], values[VARIABLES][VALUE + 1], is_set[VARIABLES];
static unsigned count;

static unsigned place_of(const char *name, int *is_new) {
    char key[NAME] = {0};
    size_t length = __model_sample(strnlen(name, NAME - 1));
    __model_peek(key, name, length);
    for (size_t i = 0; i < length; i++) key[i] = __model_sample(key[i]);
    *is_new = 0;
    for (unsigned i = 0; i < count && i < VARIABLES; i++)
        if (!strcmp(names[i], key)) return i;
    if (count >= VARIABLES) __model_imprecise();
    *is_new = 1;
    memmove(names[count % VARIABLES], key, NAME);
    return count++ % VARIABLES;
}

char *MODEL(getenv)(const char *name) {
    int is_new;
    unsigned i = place_of(name, &is_new);
    if (is_new && (is_set[i] = (uint8_t)__model_fresh_input() ? 1 : 0)) __model_fill_input(values[i], VALUE);
    return is_set[i] ? values[i] : NULL;
}

int MODEL(setenv)(const char *name, const char *value, int replace) {
    if (!replace && MODEL(getenv)(name)) return 0;
    int is_new;
    unsigned i = place_of(name, &is_new);
    size_t length = strnlen(value, VALUE);
    if (length == VALUE) __model_imprecise();
    memmove(values[i], value, length);
    values[i][length] = 0;
    is_set[i] = 1;
    return 0;
}

int MODEL(unsetenv)(const char *name) {
    int is_new;
    return is_set[place_of(name, &is_new)] = 0;
}
