/* Checks the buffers of the functions that give dates, names and addresses, or convert characters. As
   in files.c, a buffer must have all the room that the call claims for it. */
#include "check.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define WIDE sizeof(wchar_t)
#define TO(index) ARGUMENT(index, to)
#define FROM(index) ARGUMENT(index, from)

/* For a buffer that may be null, if the caller only asks for the size or has the library allocate. */
static void writes_if_given(struct pointer to, size_t length) {
    if (to.address) writes(to, length);
}

/* Copies a text that the library has made in a buffer of ours, since its length was not known before. */
static char *copy_text(struct pointer to, const char *text) {
    if (!text) return NULL;
    writes(to, strlen(text) + 1);
    return strcpy((char *)to.address, text);
}

/* What POSIX lets `asctime_r` write. */
enum { DATE_SIZE = 26 };

WRAP(char *, asctime_r, (const struct tm *from, char *to), {
    reads(FROM(0), offsetof(struct tm, tm_yday));
    return within(&call, 1, copy_text(TO(1), asctime_r(from, (char[DATE_SIZE]){0})));
})
WRAP(char *, ctime_r, (const time_t *from, char *to), {
    reads(FROM(0), sizeof *from);
    return within(&call, 1, copy_text(TO(1), ctime_r(from, (char[DATE_SIZE]){0})));
})

#define SPLIT_TIME(function) reads(FROM(0), sizeof *from); writes(TO(1), sizeof *to); return within(&call, 1, function(from, to));

WRAP(struct tm *, gmtime_r, (const time_t *from, struct tm *to), SPLIT_TIME(gmtime_r))
WRAP(struct tm *, localtime_r, (const time_t *from, struct tm *to), SPLIT_TIME(localtime_r))
WRAP(time_t, time, (time_t *to), writes_if_given(TO(0), sizeof *to); return time(to);)
WRAP(size_t, strftime, (char *to, size_t n, const char *from, const struct tm *date), {
    writes(TO(0), n);
    string(FROM(2));
    return strftime(to, n, from, date);
})

WRAP(char *, getcwd, (char *to, size_t n), {
    writes_if_given(TO(0), n);
    return to ? within(&call, 0, getcwd(to, n)) : allocated(&call, getcwd(to, n));
})
WRAP(char *, realpath, (const char *from, char *to), {
    string(FROM(0));
    char *path = realpath(from, NULL);
    if (!to) return allocated(&call, path);
    char *result = copy_text(TO(1), path);
    free(path);
    /* After a failure the buffer holds the part that could be resolved. */
    return within(&call, 1, result ? result : realpath(from, to));
})
WRAP(int, gethostname, (char *to, size_t n), writes(TO(0), n); return gethostname(to, n);)
WRAP(ssize_t, getrandom, (void *to, size_t n, unsigned flags), writes(TO(0), n); return getrandom(to, n, flags);)
WRAP(int, pipe, (int *to), writes(TO(0), 2 * sizeof *to); return pipe(to);)
WRAP(int, poll, (struct pollfd *to, nfds_t n, int wait), writes(TO(0), times(n, sizeof *to)); return poll(to, n, wait);)

static size_t address_size(int family) { return family == AF_INET6 ? sizeof(struct in6_addr) : family == AF_INET ? sizeof(struct in_addr) : 0; }

WRAP(int, inet_pton, (int family, const char *from, void *to), string(FROM(1)); writes(TO(2), address_size(family)); return inet_pton(family, from, to);)
WRAP(const char *, inet_ntop, (int family, const void *from, char *to, socklen_t n), {
    reads(FROM(1), address_size(family));
    writes(TO(2), n);
    return within(&call, 2, inet_ntop(family, from, to, n));
})

WRAP(size_t, mbstowcs, (wchar_t *to, const char *from, size_t n), writes_if_given(TO(0), times(n, WIDE)); reads(FROM(1), n > 0); return mbstowcs(to, from, n);)
WRAP(size_t, wcstombs, (char *to, const wchar_t *from, size_t n), writes_if_given(TO(0), n); reads(FROM(1), n ? WIDE : 0); return wcstombs(to, from, n);)
