/* Files by descriptor. Each read gives fresh input until the file ends. Where that is, each read
   decides anew, unless the program has asked for the size. A call that fails adds no path of its own
   where that can be helped, so only a program that tests the result has more paths. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { STREAMS = 32 };
/* These bound the reads of one stream whose success splits the path, in annotated programs and in others. */
enum { WHOLE_READS = 16, READS = 272 };
/* MSG_TRUNC, and the size of a `sockaddr_un`. */
enum { TRUNCATED = 0x20, LONGEST_ADDRESS = 110 };

static struct stream streams[STREAMS];
static unsigned stream_count;
static int next_descriptor = 3;

/* The key is a descriptor or the address of a FILE. */
struct stream *MODEL(_stream)(uint64_t key) {
    key = __model_sample(key);
    for (unsigned i = 0; i < stream_count && i < STREAMS; i++)
        if (streams[i].key == key || (key && (uint64_t)streams[i].descriptor == key)) return &streams[i];
    struct stream *stream = &streams[stream_count++ % STREAMS];
    *stream = (struct stream){.key = key};
    return stream;
}

/* The files whose contents a program of calls gives, and whether one has been opened by its path. */
static int has_given, has_opened_given;

int MODEL(_give_file)(const void *contents, size_t size) {
    struct stream *stream = MODEL(_stream)(next_descriptor);
    stream->data = contents, stream->size = size, stream->sized = has_given = 1;
    return next_descriptor++;
}

int MODEL(_has_opened_given)(void) { return has_opened_given; }

/* Makes a new stream read what a descriptor has been given, if anything. */
void MODEL(_share)(struct stream *stream, int descriptor) {
    const struct stream *given = has_given ? MODEL(_stream)(descriptor) : NULL;
    if (given && given->data) stream->data = given->data, stream->size = given->size, stream->sized = 1;
}

/* The descriptor of the given file that a path names, or 0. */
int MODEL(_given_at)(const char *path) {
    if (!has_given) return 0;
    for (const char *folder = DESCRIPTOR_FOLDER; *folder; folder++, path++)
        if ((char)__model_sample(*path) != *folder) return 0;
    int descriptor = 0;
    for (; BETWEEN((char)__model_sample(*path), '0', '9') && descriptor < 1000; path++)
        descriptor = descriptor * 10 + (char)__model_sample(*path) - '0';
    if (__model_sample(*path)) return 0;
    has_opened_given = 1;
    return descriptor;
}

static uint64_t size_of(struct stream *stream) {
    if (!stream->sized) stream->size = stream->position + SELECT(stream->ended, 0, (uint16_t)__model_fresh_input());
    stream->sized = 1;
    return stream->size;
}

/* Moves on by up to `wanted` bytes, and returns how many there were. */
size_t MODEL(_advance)(struct stream *stream, size_t wanted) {
    uint64_t left = stream->sized ? SELECT(stream->size > stream->position, stream->size - stream->position, 0)
                                  : SELECT(stream->ended, 0, (uint32_t)__model_fresh_input());
    size_t count = MIN(wanted, left);
    stream->ended |= left < wanted;
    stream->may_end = 0;
    stream->position += count;
    return count;
}

/* Moves on past what a write has added, unless it failed, and returns that count. The bytes are not kept. */
long MODEL(_wrote)(uint64_t key, long count) {
    extern void *stdout, *stderr;
    key = __model_sample(key);
    if (key == 1 || key == 2 || key == (uintptr_t)stdout || key == (uintptr_t)stderr) return count;
    struct stream *stream = MODEL(_stream)(key);
    if (stream->data) return count;
    stream->position += SELECT(count < 0, 0, count);
    stream->size = SELECT(stream->size < stream->position, stream->position, stream->size);
    return count;
}

/* As `_advance`, for a read that writes to memory only if it gets something. */
size_t MODEL(_take)(struct stream *stream, size_t wanted) {
    if (stream->reads++ < WHOLE_READS && !stream->sized && __model_reads_whole()) {
        stream->position += wanted;
        stream->may_end = 0;
        return wanted;
    }
    size_t count = MODEL(_advance)(stream, wanted);
    if (!count) return 0;
    if (stream->reads <= (__model_reads_whole() ? WHOLE_READS : READS) || stream->sized) return count;
    __model_imprecise();
    stream->ended = 1;
    return 0;
}

/* Writes the `count` bytes that a read of `size` got. A short read fills the whole buffer too, so that
   its length does not split the path. But the shortest and the longest short read at the start of a
   stream leave the rest uninitialised, which shows a program that relies on bytes that never came. */
void MODEL(_deliver)(const struct stream *stream, char *memory, size_t size, size_t count) {
    if (stream->reads == 1 && !__model_is_input(size) && size > 1 && __model_is_unwritten(memory + size - 1)) {
        if (count == 1) size = 1;
        else if (count == size - 1) size--;
    }
    __model_fill_input(memory, size);
}

/* A short piece is not the last, unless the size is known. */
long MODEL(read)(int descriptor, void *memory, size_t size) {
    struct stream *stream = MODEL(_stream)(descriptor);
    if (stream->sized && FILE_FAILS()) return -1;
    int ended = stream->ended;
    size_t position = stream->position, count = MODEL(_take)(stream, size);
    if (count && stream->data) return memmove(memory, stream->data + position, count), count;
    if (count) return stream->ended = 0, MODEL(_deliver)(stream, memory, size, count), count;
    int fails = stream->sized ? 0 : FILE_FAILS();
    stream->ended = SELECT(fails, ended, stream->ended);
    return -fails;
}

/* With MSG_TRUNC the result is the length of the whole message. */
long MODEL(recv)(int descriptor, void *memory, size_t size, int flags) {
    long count = MODEL(read)(descriptor, memory, size);
    if (!(flags & TRUNCATED)) return count;
    return SELECT(count == (long)size, count + (uint16_t)__model_fresh_input(), count);
}

long MODEL(recvfrom)(int descriptor, void *memory, size_t size, UNUSED int flags, void *sender, unsigned *sender_size) {
    /* An empty message is not the last. */
    struct stream *stream = MODEL(_stream)(descriptor);
    stream->ended = 0;
    if (sender) {
        __model_fill_input(sender, *sender_size);
        unsigned length = (uint8_t)__model_fresh_input();
        /* The result is the length of the whole address. Whether that can exceed the room depends on the
           socket's family, so it is a guess, and made only for the first message. */
        if (!stream->reads++ && !__model_reads_whole() && BETWEEN(length, *sender_size + 1, LONGEST_ADDRESS) & (*sender_size < LONGEST_ADDRESS)) {
            __model_guess();
            *sender_size = length;
        } else {
            *sender_size = MIN(length, *sender_size);
        }
    }
    int fails = __model_fails();
    if (__model_is_unwritten(memory) && fails) return -1;
    size_t count = MODEL(_advance)(stream, size);
    __model_fill_input(memory, size);
    return SELECT(fails, -1, count);
}

long MODEL(readv)(int descriptor, const struct iovec *parts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++) __model_fill_input(parts[i].iov_base, parts[i].iov_len), size += parts[i].iov_len;
    int fails = __model_fails();
    return SELECT(fails, -1, MODEL(_advance)(MODEL(_stream)(descriptor), size));
}

long MODEL(pread)(int descriptor, void *memory, size_t size, long offset) {
    struct stream *stream = MODEL(_stream)(descriptor), before = *stream;
    stream->position = offset, stream->ended = 0;
    long count = MODEL(read)(descriptor, memory, size);
    stream->position = before.position, stream->ended = before.ended;
    return count;
}

long MODEL(_seek)(struct stream *stream, long offset, int whence) {
    long position = offset + (whence == 0 ? 0 : whence == 1 ? stream->position : size_of(stream));
    if (position < 0) {
        ERRNO = EINVAL;
        return -1;
    }
    stream->ended = stream->may_end = stream->has_pushed = 0;
    return stream->position = position;
}

long MODEL(lseek)(int descriptor, long offset, int whence) { return MODEL(_seek)(MODEL(_stream)(descriptor), offset, whence); }

int MODEL(dup)(int descriptor) {
    if (has_given) MODEL(_share)(MODEL(_stream)(next_descriptor), descriptor);
    return next_descriptor++;
}

int MODEL(open)(const char *path, UNUSED int flags, ...) {
    CHECK_STRING(path);
    int given = MODEL(_given_at)(path);
    if (given) MODEL(_share)(MODEL(_stream)(next_descriptor), given);
    return SELECT(FILE_FAILS(), -1, next_descriptor++);
}

int MODEL(openat)(UNUSED int folder, const char *path, int flags, ...) { return MODEL(open)(path, flags); }
int MODEL(creat)(const char *path, UNUSED unsigned mode) { return MODEL(open)(path, 0); }
int MODEL(close)(UNUSED int descriptor) { return 0; }

int MODEL(_status)(struct stream *stream, struct stat *status) {
    /* A failure has a path of its own only where it leaves the fields uninitialised. */
    int is_decided = __model_is_unwritten(&status->st_mode);
    if (is_decided && FILE_FAILS()) return -1;
    __model_fill_input(status, sizeof *status);
    /* Zero input is a regular file. */
    status->st_mode ^= S_IFREG;
    status->st_size = size_of(stream);
    status->st_blksize = 4096;
    return is_decided ? 0 : -FILE_FAILS();
}

int MODEL(fstat)(int descriptor, struct stat *status) { return MODEL(_status)(MODEL(_stream)(descriptor), status); }

int MODEL(stat)(const char *path, struct stat *status) {
    CHECK_STRING(path);
    struct stream stream = {0};
    MODEL(_share)(&stream, MODEL(_given_at)(path));
    return MODEL(_status)(&stream, status);
}
