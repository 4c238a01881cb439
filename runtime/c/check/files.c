/* Checks the buffers and names that are given to input and output functions. A buffer must have
   all the room that the call claims for it, whatever arrives. */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

#define BUFFER(index) ARGUMENT(index, buffer)

static ssize_t filled(struct pointer buffer, size_t size, ssize_t count) {
    if (count > 0) wrote(buffer, least(size, count));
    return count;
}

static void sends(struct pointer buffer, size_t size) {
    reads(buffer, size);
    __ucsan_use_output(buffer.site, buffer.address, size);
}

#define FILL(result) may_write(BUFFER(1), n); return filled(BUFFER(1), n, result);

WRAP(ssize_t, read, (int file, void *buffer, size_t n), FILL(read(file, buffer, n)))
WRAP(ssize_t, pread, (int file, void *buffer, size_t n, off_t at), FILL(pread(file, buffer, n, at)))
WRAP(ssize_t, pread64, (int file, void *buffer, size_t n, off_t at), FILL(pread(file, buffer, n, at)))
WRAP(ssize_t, recv, (int file, void *buffer, size_t n, int flags), FILL(recv(file, buffer, n, flags)))
WRAP(ssize_t, readlink, (const char *path, char *buffer, size_t n), string(ARGUMENT(0, path)); FILL(readlink(path, buffer, n)))
WRAP(ssize_t, write, (int file, const void *buffer, size_t n), sends(BUFFER(1), n); return write(file, buffer, n);)
WRAP(ssize_t, pwrite, (int file, const void *buffer, size_t n, off_t at), sends(BUFFER(1), n); return pwrite(file, buffer, n, at);)
WRAP(ssize_t, pwrite64, (int file, const void *buffer, size_t n, off_t at), sends(BUFFER(1), n); return pwrite(file, buffer, n, at);)
WRAP(ssize_t, send, (int file, const void *buffer, size_t n, int flags), sends(BUFFER(1), n); return send(file, buffer, n, flags);)

WRAP(ssize_t, recvfrom, (int file, void *buffer, size_t n, int flags, struct sockaddr *sender, socklen_t *size), {
    may_write(BUFFER(1), n);
    size_t room = sender && size ? *size : 0;
    ssize_t count = recvfrom(file, buffer, n, flags, sender, size);
    if (count >= 0 && room) __ucsan_set_initialised((address_t)sender, least(*size, room), 1);
    return filled(BUFFER(1), n, count);
})
WRAP(ssize_t, sendto, (int file, const void *buffer, size_t n, int flags, const struct sockaddr *to, socklen_t size), {
    sends(BUFFER(1), n);
    return sendto(file, buffer, n, flags, to, size);
})

static void check_pieces(struct pointer list, int count, void (*check)(struct pointer, size_t)) {
    const struct iovec *pieces = (const struct iovec *)list.address;
    reads(list, count > 0 ? count * sizeof *pieces : 0);
    for (int i = 0; i < count; i++)
        check((struct pointer){list.site, (address_t)pieces[i].iov_base, __ucsan_provenance_at(&pieces[i].iov_base)}, pieces[i].iov_len);
}

WRAP(ssize_t, readv, (int file, const struct iovec *buffer, int n), check_pieces(BUFFER(1), n, writes); return readv(file, buffer, n);)
WRAP(ssize_t, writev, (int file, const struct iovec *buffer, int n), check_pieces(BUFFER(1), n, sends); return writev(file, buffer, n);)

WRAP(size_t, fread, (void *buffer, size_t size, size_t count, FILE *file), {
    may_write(BUFFER(0), times(size, count));
    size_t bytes = fread(buffer, 1, size * count, file);
    wrote(BUFFER(0), bytes);
    return bytes ? bytes / size : 0;
})

WRAP(size_t, fwrite, (const void *buffer, size_t size, size_t count, FILE *file), {
    sends(BUFFER(0), times(size, count));
    return fwrite(buffer, size, count, file);
})

WRAP(char *, fgets, (char *buffer, int n, FILE *file), {
    /* The line may hold zeros, so its length is unknown. */
    writes(BUFFER(0), n > 0 ? n : 0);
    return within(&call, 0, fgets(buffer, n, file));
})

WRAP(wchar_t *, fgetws, (wchar_t *buffer, int n, FILE *file), {
    writes(BUFFER(0), n > 0 ? n * sizeof *buffer : 0);
    return within(&call, 0, fgetws(buffer, n, file));
})

static ssize_t read_line(struct pointer line, struct pointer size, int end, FILE *file) {
    char **text = (char **)line.address;
    writes(line, sizeof *text);
    writes(size, sizeof(size_t));
    if (*text) may_write((struct pointer){line.site, (address_t)*text, __ucsan_provenance_at(text)}, *(size_t *)size.address);
    char *before = *text;
    size_t size_before = *(size_t *)size.address;
    ssize_t length = getdelim(text, (size_t *)size.address, end, file);
    if (*text != before || *(size_t *)size.address != size_before) __ucsan_set_provenance(text, __ucsan_native_result((address_t)*text));
    if (length >= 0) __ucsan_set_initialised((address_t)*text, length + 1, 1);
    return length;
}

#define READ_LINE(end) return read_line(ARGUMENT(0, line), ARGUMENT(1, size), end, file);

WRAP(ssize_t, getline, (char **line, size_t *size, FILE *file), READ_LINE('\n'))
WRAP(ssize_t, getdelim, (char **line, size_t *size, int end, FILE *file), READ_LINE(end))
WRAP(ssize_t, __getdelim, (char **line, size_t *size, int end, FILE *file), READ_LINE(end))

#define TEXT string(ARGUMENT(0, text));

WRAP(int, puts, (const char *text), TEXT return puts(text);)
WRAP(int, fputs, (const char *text, FILE *file), TEXT return fputs(text, file);)
WRAP(FILE *, fopen, (const char *text, const char *mode), TEXT string(ARGUMENT(1, mode)); return fopen(text, mode);)
WRAP(FILE *, fopen64, (const char *text, const char *mode), TEXT string(ARGUMENT(1, mode)); return fopen(text, mode);)
WRAP(char *, getenv, (const char *text), TEXT return getenv(text);)
