/* FILE streams, on top of descriptor.c. A FILE that the program opens is a block of the heap, so a
   use after `fclose` is found. Any other is only checked to be alive. */
#include <stdlib.h>
#include <string.h>

struct stream *SHARED(_stream)(uint64_t key);
size_t SHARED(_advance)(struct stream *stream, size_t wanted);
size_t SHARED(_take)(struct stream *stream, size_t wanted);
long SHARED(_seek)(struct stream *stream, long offset, int whence);
extern void *stdin;

/* glibc's inline functions look into a FILE, and with all zeros call `__uflow` or `__overflow`. */
enum { FILE_SIZE = 216, END = -1 };

struct stream *MODEL(_stream_of)(void *file) {
    TOUCH(file);
    return SHARED(_stream)(__model_sample((uintptr_t)file) == (uintptr_t)stdin ? 0 : (uintptr_t)file);
}

int MODEL(_has_line)(void *file) { return SHARED(_take)(MODEL(_stream_of)(file), 1) != 0; }

void *MODEL(tmpfile)(void) {
    void *file = calloc(1, FILE_SIZE);
    if (file) *MODEL(_stream_of)(file) = (struct stream){.key = (uintptr_t)file, .opened = 1};
    return file;
}

void *MODEL(fopen)(const char *path, const char *mode) {
    CHECK_STRING(path);
    CHECK_STRING(mode);
    return MODEL(tmpfile)();
}

void *MODEL(fdopen)(UNUSED int descriptor, const char *mode) { return MODEL(fopen)("", mode); }

void *MODEL(freopen)(UNUSED const char *path, UNUSED const char *mode, void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    *stream = (struct stream){.key = stream->key, .opened = stream->opened};
    return file;
}

int MODEL(fclose)(void *file) {
    if (MODEL(_stream_of)(file)->opened) free(file);
    return 0;
}

/* A descriptor above those that `open` gives, for the same stream. */
int MODEL(fileno)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    if (stream->key && !stream->descriptor) stream->descriptor = 64 + (stream->key >> 4) % 512;
    return stream->descriptor;
}

int MODEL(fgetc)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    if (stream->has_pushed) {
        stream->has_pushed = 0;
        stream->position += stream->pushed != END;
        return stream->pushed;
    }
    return SELECT(SHARED(_advance)(stream, 1), (uint8_t)__model_fresh_input(), END);
}

int MODEL(getchar)(void) { return MODEL(fgetc)(stdin); }

int MODEL(ungetc)(int c, void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    stream->has_pushed = 1;
    stream->position -= c != END;
    return stream->pushed = SELECT(c == END, END, (uint8_t)c);
}

size_t MODEL(fread)(void *memory, size_t size, size_t count, void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    size_t wanted = size * count, pushed = 0;
    if (!wanted) return 0;
    if (stream->has_pushed && MODEL(fgetc)(file) != END) ((char *)memory)[pushed++] = stream->pushed;
    size_t got = SHARED(_take)(stream, wanted - pushed);
    if (got) __model_fill_input((char *)memory + pushed, wanted - pushed);
    return SELECT(got + pushed == wanted, count, (got + pushed) / size);
}

int MODEL(feof)(void *file) { return MODEL(_stream_of)(file)->ended; }
int MODEL(ferror)(void *file) { return TOUCH(file), 0; }
void MODEL(clearerr)(void *file) { MODEL(_stream_of)(file)->ended = 0; }
int MODEL(setvbuf)(void *file, UNUSED char *buffer, UNUSED int mode, UNUSED size_t size) { return TOUCH(file), 0; }

int MODEL(fseek)(void *file, long offset, int whence) { return -(SHARED(_seek)(MODEL(_stream_of)(file), offset, whence) < 0); }
long MODEL(ftell)(void *file) { return MODEL(_stream_of)(file)->position; }
void MODEL(rewind)(void *file) { MODEL(fseek)(file, 0, 0); }
