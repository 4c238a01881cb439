/* The names that the system gives out: of links, folders and the host. Each is input, and each call can fail. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct stream *SHARED(_stream)(uint64_t key);

enum { LONGEST_PATH = 4096, LONGEST_HOST = 64, ENTRIES = 16 };

/* Writes a string that is not empty, and takes at most `size` bytes. */
static char *invent_name(char *to, size_t size) {
    __model_fill_input(to, size);
    to[0] = SELECT(to[0], to[0], 'a');
    to[__model_concretise(size) - 1] = 0;
    return to;
}

/* As a short read does, it fills the whole buffer. */
long MODEL(readlink)(const char *path, char *to, size_t size) {
    CHECK_STRING(path);
    if (__model_fails()) return -1;
    size_t length = 1 + __model_fresh_input() % LONGEST_PATH;
    __model_fill_input(to, size);
    return MIN(length, size);
}

long MODEL(readlinkat)(UNUSED int folder, const char *path, char *to, size_t size) { return MODEL(readlink)(path, to, size); }

char *MODEL(getcwd)(char *to, size_t size) {
    if (!to && !size) size = LONGEST_PATH;
    if (size < 2) return ERRNO = size ? ERANGE : EINVAL, NULL;
    if (__model_fails() || (!to && !(to = malloc(size)))) return NULL;
    *invent_name(to, MIN(size, LONGEST_PATH)) = '/';
    return to;
}

int MODEL(gethostname)(char *to, size_t size) {
    if (!size || __model_fails()) return -1;
    invent_name(to, MIN(size, LONGEST_HOST + 1));
    return 0;
}

/* A DIR that the program opens is a block of the heap that holds its current entry. */
void *MODEL(opendir)(const char *path) {
    CHECK_STRING(path);
    void *folder = __model_fails() ? NULL : calloc(1, sizeof(struct dirent));
    if (folder) SHARED(_stream)((uintptr_t)folder)->opened = 1;
    return folder;
}

struct dirent *MODEL(readdir)(void *folder) {
    static struct dirent shared;
    TOUCH(folder);
    struct stream *stream = SHARED(_stream)((uintptr_t)folder);
    if (!(uint8_t)__model_fresh_input()) return NULL;
    if (stream->reads++ >= ENTRIES) return __model_imprecise(), NULL;
    struct dirent *entry = stream->opened ? folder : &shared;
    __model_fill_input(entry, offsetof(struct dirent, d_name));
    invent_name(entry->d_name, sizeof entry->d_name);
    return entry;
}

int MODEL(closedir)(void *folder) {
    TOUCH(folder);
    if (SHARED(_stream)((uintptr_t)folder)->opened) free(folder);
    return 0;
}
