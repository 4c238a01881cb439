/* The string functions that copy. The runtime itself has those that search and compare. */
#include <stdlib.h>
#include <string.h>

char *MODEL(stpcpy)(char *to, const char *from) {
    size_t length = strlen(from);
    __model_apart(to, length + 1, from, length + 1);
    memcpy(to, from, length + 1);
    return to + length;
}

char *MODEL(strcpy)(char *to, const char *from) {
    MODEL(stpcpy)(to, from);
    return to;
}

char *MODEL(strncpy)(char *to, const char *from, size_t size) {
    size_t length = strnlen(from, size);
    memcpy(to, from, length);
    memset(to + length, 0, size - length);
    return to;
}

char *MODEL(strcat)(char *to, const char *from) {
    MODEL(stpcpy)(to + strlen(to), from);
    return to;
}

char *MODEL(strncat)(char *to, const char *from, size_t most) {
    size_t used = strlen(to), length = strnlen(from, most);
    char *end = to + used;
    __model_apart(to, used + length + 1, from, 1);
    memcpy(end, from, length);
    end[length] = 0;
    return to;
}

char *MODEL(strndup)(const char *from, size_t most) {
    size_t length = strnlen(from, most);
    char *copy = malloc(length + 1);
    if (copy) {
        memcpy(copy, from, length);
        copy[length] = 0;
    }
    return copy;
}

char *MODEL(strdup)(const char *from) { return MODEL(strndup)(from, SIZE_MAX); }

char *MODEL(stpncpy)(char *to, const char *from, size_t size) {
    return MODEL(strncpy)(to, from, size) + strnlen(from, size);
}

size_t MODEL(strlcpy)(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (size) {
        size_t kept = MIN(length, size - 1);
        memcpy(to, from, kept);
        to[kept] = 0;
    }
    return length;
}

size_t MODEL(strlcat)(char *to, const char *from, size_t size) {
    size_t used = strnlen(to, size);
    return used + MODEL(strlcpy)(to + used, from, size - used);
}
