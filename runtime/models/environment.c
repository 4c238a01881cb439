/* The environment. A variable is unset or any string, and keeps its value through a run. */
#include <errno.h>
#include <string.h>

enum { VARIABLES = 16, NAME = 64, VALUE = 512 };

static char names[VARIABLES][NAME], values[VARIABLES][VALUE + 1], is_set[VARIABLES];
/* A variable whose `is_set` is this has a value that is longer, and no input. */
enum { IS_LONG = 127 };
static char long_value[LONG_TEXT + 1];
/* The value within the text that `putenv` was given, which stays the program's. */
static char *lent[VARIABLES];
static unsigned count;
static int has_input_name;

/* The name ends after `most` characters at the latest. */
static unsigned place_of(const char *name, size_t most, int *is_new) {
    char key[NAME] = {0};
    size_t length = strnlen(name, most < NAME ? most : NAME - 1);
    has_input_name |= __model_is_input(length);
    length = __model_sample(length);
    __model_peek(key, name, length);
    for (size_t i = 0; i < length; i++) has_input_name |= __model_is_input(key[i]), key[i] = __model_sample(key[i]);
    /* No run tries to make two names the same. */
    if (has_input_name && count) __model_imprecise();
    *is_new = 0;
    for (unsigned i = 0; i < count && i < VARIABLES; i++)
        if (!strcmp(names[i], key)) return i;
    if (count >= VARIABLES) __model_imprecise();
    *is_new = 1;
    lent[count % VARIABLES] = NULL;
    memmove(names[count % VARIABLES], key, NAME);
    return count++ % VARIABLES;
}

static void invent(unsigned i) {
    uint8_t kind = __model_fresh_input();
    is_set[i] = !kind ? 0 : !__model_reads_whole() && kind == IS_LONG ? IS_LONG : 1;
    if (is_set[i] == IS_LONG) memset(long_value, 'a', LONG_TEXT);
    else if (is_set[i]) __model_fill_input(values[i], VALUE);
}

char *MODEL(getenv)(const char *name) {
    int is_new;
    unsigned i = place_of(name, NAME, &is_new);
    if (is_new) invent(i);
    if (lent[i]) return TOUCH(lent[i]), lent[i];
    return is_set[i] == IS_LONG ? long_value : is_set[i] ? values[i] : NULL;
}

static int set(const char *name, const char *value) {
    int is_new;
    unsigned i = place_of(name, NAME, &is_new);
    size_t length = strnlen(value, VALUE);
    if (length == VALUE) __model_imprecise();
    memmove(values[i], value, length);
    values[i][length] = 0;
    is_set[i] = 1, lent[i] = NULL;
    return 0;
}

int MODEL(setenv)(const char *name, const char *value, int replace) {
    if (!__model_is_input(strlen(name)) && (!*name || strchr(name, '='))) return ERRNO = EINVAL, -1;
    return !replace && MODEL(getenv)(name) ? 0 : set(name, value);
}

int MODEL(unsetenv)(const char *name) {
    int is_new;
    unsigned i = place_of(name, NAME, &is_new);
    lent[i] = NULL;
    return is_set[i] = 0;
}

/* A later change to the name within the text is not seen. */
int MODEL(putenv)(char *text) {
    char *equals = strchr(text, '=');
    if (!equals) return MODEL(unsetenv)(text);
    size_t length = __model_concretise(equals - text);
    int is_new;
    lent[place_of(text, length, &is_new)] = text + length + 1;
    return 0;
}
