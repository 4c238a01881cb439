/* FILE streams, on top of descriptor.c. A FILE that the program opens is a block of the heap, so a
   use after `fclose` is found. Any other is only checked to be alive. */
#include <stdlib.h>
#include <string.h>

struct stream *SHARED(_stream)(uint64_t key);
size_t SHARED(_advance)(struct stream *stream, size_t wanted);
size_t SHARED(_take)(struct stream *stream, size_t wanted);
void SHARED(_deliver)(const struct stream *stream, char *memory, size_t size, size_t count);
long SHARED(_seek)(struct stream *stream, long offset, int whence);
void SHARED(_share)(struct stream *stream, int descriptor);
int SHARED(_given_at)(const char *path);
extern void *stdin, *stdout, *stderr;

/* `_IONBF` and `BUFSIZ`. */
enum { UNBUFFERED = 2, BUFFER_SIZE = 8192 };
/* glibc's inline functions look into a FILE, and with all zeros call `__uflow` or `__overflow`. */
enum { FILE_SIZE = 216, END_SEEN = 0x10, END = -1, WRITTEN = 256 };

struct stream *MODEL(_stream_of)(void *file) {
    TOUCH(file);
    return SHARED(_stream)(__model_sample((uintptr_t)file) == (uintptr_t)stdin ? 0 : (uintptr_t)file);
}

/* Sets the flag that an inlined `feof_unlocked` reads. */
static void show_end(const struct stream *stream) {
    if (stream->opened) *(int *)stream->file = stream->ended * END_SEEN;
}

int MODEL(_has_line)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    size_t count = SHARED(_take)(stream, 1);
    show_end(stream);
    return count != 0;
}

void *MODEL(tmpfile)(void) {
    void *file = calloc(1, FILE_SIZE);
    if (file) *MODEL(_stream_of)(file) = (struct stream){.key = (uintptr_t)file, .file = file, .opened = 1};
    return file;
}

void *MODEL(fdopen)(int descriptor, const char *mode) {
    CHECK_STRING(mode);
    void *file = MODEL(tmpfile)();
    if (file) SHARED(_share)(MODEL(_stream_of)(file), descriptor);
    return file;
}

void *MODEL(fopen)(const char *path, const char *mode) {
    CHECK_STRING(path);
    CHECK_STRING(mode);
    return FILE_FAILS() ? NULL : MODEL(fdopen)(SHARED(_given_at)(path), "r");
}

void *MODEL(fmemopen)(const void *memory, size_t size, const char *mode) {
    if (mode[0] != 'r' || strchr(mode, '+') || !memory) __model_give_up();
    __model_check(memory, size);
    void *file = MODEL(tmpfile)();
    if (!file) return NULL;
    struct stream *stream = MODEL(_stream_of)(file);
    stream->data = memory, stream->size = size, stream->sized = 1;
    return file;
}

void *MODEL(open_memstream)(char **text, size_t *size) {
    void *file = MODEL(tmpfile)();
    if (!file) return NULL;
    struct stream *stream = MODEL(_stream_of)(file);
    stream->text = text, stream->text_size = size;
    return file;
}

/* What was written is not kept, so the text of a memory stream is a guess. */
static void flush(struct stream *stream) {
    if (stream->buffer) __model_check(stream->buffer, 1);
    if (!stream->text) return;
    if (!stream->written && (stream->written = calloc(1, WRITTEN + 1))) __model_fill_input(stream->written, WRITTEN);
    __model_guess();
    __model_imprecise();
    *stream->text = stream->written;
    *stream->text_size = stream->written ? strlen(stream->written) : 0;
}

int MODEL(fflush)(void *file) {
    if (!__model_is_input((uintptr_t)file) && file) flush(MODEL(_stream_of)(file));
    return 0;
}

void *MODEL(freopen)(const char *path, const char *mode, void *file) {
    if (__model_is_input((uintptr_t)path) || path) CHECK_STRING(path);
    CHECK_STRING(mode);
    struct stream *stream = MODEL(_stream_of)(file);
    *stream = (struct stream){.key = stream->key, .file = stream->file, .opened = stream->opened};
    show_end(stream);
    return file;
}

int MODEL(fclose)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    flush(stream);
    /* What a closed stream pointed to must not count as reachable. */
    stream->data = NULL, stream->buffer = stream->written = NULL, stream->text = NULL, stream->text_size = NULL;
    if (stream->opened) free(file);
    return 0;
}

/* A descriptor above those that `open` gives, for the same stream. */
int MODEL(fileno)(void *file) {
    uintptr_t address = __model_sample((uintptr_t)file);
    if (address == (uintptr_t)stdout) return 1;
    if (address == (uintptr_t)stderr) return 2;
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
    size_t position = stream->position, count = SHARED(_advance)(stream, 1);
    show_end(stream);
    if (!stream->data) return SELECT(count, (uint8_t)__model_fresh_input(), END);
    if (!count) return END;
    stream->position = position + 1;
    return stream->data[position];
}

int MODEL(getchar)(void) { return MODEL(fgetc)(stdin); }

int MODEL(ungetc)(int c, void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    stream->has_pushed = 1;
    stream->ended = SELECT(c == END, stream->ended, 0);
    stream->may_end = SELECT(c == END, stream->may_end, 0);
    show_end(stream);
    stream->position -= c != END;
    return stream->pushed = SELECT(c == END, END, (uint8_t)c);
}

size_t MODEL(fread)(void *memory, size_t size, size_t count, void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    size_t wanted = size * count, pushed = 0;
    if (!wanted) return 0;
    if (stream->has_pushed && MODEL(fgetc)(file) != END) ((char *)memory)[pushed++] = stream->pushed;
    size_t position = stream->position, got = SHARED(_take)(stream, wanted - pushed);
    show_end(stream);
    if (stream->data) memmove((char *)memory + pushed, stream->data + position, got);
    else if (got) SHARED(_deliver)(stream, (char *)memory + pushed, wanted - pushed, got);
    return SELECT(got + pushed == wanted, count, (got + pushed) / size);
}

int MODEL(feof)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    if (__model_is_input(stream->may_end) || stream->may_end)
        stream->ended |= stream->may_end & (stream->sized ? stream->position >= stream->size : __model_fresh_input());
    stream->may_end = 0;
    return stream->ended;
}

int MODEL(ferror)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    return stream->data ? 0 : (stream->failed |= FILE_FAILS());
}

void MODEL(clearerr)(void *file) {
    struct stream *stream = MODEL(_stream_of)(file);
    stream->ended = stream->may_end = stream->failed = 0;
    show_end(stream);
}

/* The buffer is never used, but it has to last as long as the stream. */
int MODEL(setvbuf)(void *file, char *buffer, int mode, size_t size) {
    struct stream *stream = MODEL(_stream_of)(file);
    stream->buffer = mode != UNBUFFERED && buffer && size ? buffer : NULL;
    if (stream->buffer) __model_check(buffer, size);
    return 0;
}

void MODEL(setbuf)(void *file, char *buffer) { MODEL(setvbuf)(file, buffer, 0, BUFFER_SIZE); }
void MODEL(setlinebuf)(void *file) { TOUCH(file); }

int MODEL(fseek)(void *file, long offset, int whence) {
    struct stream *stream = MODEL(_stream_of)(file);
    long position = SHARED(_seek)(stream, offset, whence);
    show_end(stream);
    return -(position < 0);
}

long MODEL(ftell)(void *file) { return MODEL(_stream_of)(file)->position; }
void MODEL(rewind)(void *file) { MODEL(fseek)(file, 0, 0), MODEL(clearerr)(file); }
