/* Variations on `memmove`, `memset` and `strcmp`. */
#include <string.h>

void *MODEL(mempcpy)(void *to, const void *from, size_t size) { return (char *)memcpy(to, from, size) + size; }
void MODEL(bcopy)(const void *from, void *to, size_t size) { memmove(to, from, size); }
void MODEL(bzero)(void *memory, size_t size) { memset(memory, 0, size); }
void MODEL(explicit_bzero)(void *memory, size_t size) { memset(memory, 0, size); }

void *MODEL(memccpy)(void *to, const void *from, int last, size_t size) {
    const char *found = memchr(from, last, size);
    if (found) return MODEL(mempcpy)(to, from, found + 1 - (const char *)from);
    memcpy(to, from, size);
    return NULL;
}

void *MODEL(rawmemchr)(const void *memory, int byte) { return memchr(memory, byte, PTRDIFF_MAX); }

char *MODEL(strchrnul)(const char *string, int byte) {
    char *found = strchr(string, byte);
    return found ? found : (char *)string + strlen(string);
}

size_t MODEL(strxfrm)(char *to, const char *from, size_t size) {
    size_t length = strlen(from);
    if (length < size) memmove(to, from, length + 1);
    return length;
}
