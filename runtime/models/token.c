/* Splitting strings and paths in place. */
#include <string.h>

/* Ends the token at `start`, and returns what follows it, or null at the end of the string. */
static char *cut(char *start, const char *separators) {
    char *end = start + __model_concretise(strcspn(start, separators));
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
    if (!string[skipped]) return *rest = string + skipped, NULL;
    char *token = string + __model_concretise(skipped);
    *rest = cut(token, separators);
    if (!*rest) *rest = token + __model_concretise(strlen(token));
    return token;
}

char *MODEL(strtok)(char *string, const char *separators) {
    static char *rest;
    return MODEL(strtok_r)(string, separators, &rest);
}

/* The length of the first `length` characters without their last slashes. The root keeps its own. */
static size_t trimmed(const char *path, size_t length) {
    while (length > 1 && path[length - 1] == '/') length--;
    return length;
}

/* POSIX's, which <libgen.h> names `basename`. */
char *MODEL(__xpg_basename)(char *path) {
    if (!path || !*path) return ".";
    size_t length = strlen(path);
    if (path[length - 1] == '/') path[trimmed(path, __model_concretise(length))] = 0;
    char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

char *MODEL(dirname)(char *path) {
    if (!path || !*path) return ".";
    size_t length = __model_concretise(strlen(path));
    if (length == 2 && path[0] == '/' && path[1] == '/') return path;
    length = trimmed(path, length);
    while (length && path[length - 1] != '/') length--;
    if (!length) return ".";
    size_t kept = trimmed(path, length);
    /* Exactly two leading slashes stay. */
    path[kept == 1 && length == 2 && *path == '/' ? 2 : kept] = 0;
    return path;
}

/* GNU's. */
char *MODEL(basename)(const char *path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}
