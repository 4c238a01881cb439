/* Splitting strings and paths in place. */
#include <string.h>

/* Ends the token at `start`, and returns what follows it, or null at the end of the string. */
static char *cut(char *start, const char *separators) {
    char *end = start + __model_pin(strcspn(start, separators));
    if (!*end) return NULL;
    *end = 0;
    return end + 1;
}

char *MODEL(strsep)(char **rest, const char *separators) {
    char *token = *rest;
    if (token) *rest = cut(token, separators);
    return token;
}

char *MODEL(strtok_r)(char *string, const char *separators, char **rest) {
    if (!string) string = *rest;
    if (!string) return NULL;
    size_t skipped = strspn(string, separators);
    if (!string[skipped]) return *rest = NULL;
    char *token = string + __model_pin(skipped);
    *rest = cut(token, separators);
    return token;
}

char *MODEL(strtok)(char *string, const char *separators) {
    static char *rest;
    return MODEL(strtok_r)(string, separators, &rest);
}

char *MODEL(basename)(const char *path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}
