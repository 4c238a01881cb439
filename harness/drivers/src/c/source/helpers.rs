//! The functions that a reproducer or a harness may define for its calls.

use super::callback::Helpers;

pub(super) const BLOCK: &str = "\
/* A heap block of exactly `size` bytes: the data, and then zeros. */
static void *block_of(const void *data, size_t length, size_t size) {
    return memcpy(calloc(1, size), data, length);
}
";
pub(super) const READER: &str = "\
static void read_ends(const volatile char *bytes, size_t size) {
    if (bytes) (void)bytes[0], (void)bytes[size - 1];
}
";
pub(super) const FEED: &str = "\
/* What a callback that reads has yet to give: as a copy in `room`, or by its address. */
static const char *unread;
static size_t unread_size;
static size_t give_unread(void *room, size_t size, const void **lent) {
    if (size > unread_size) size = unread_size;
    if (lent) *lent = unread;
    else memcpy(room, unread, size);
    unread += size, unread_size -= size;
    return size;
}
";
pub(super) const FILE: &str = "\
#include <sys/mman.h>
#include <unistd.h>
/* The descriptor of a file in memory that holds the data. */
static int file_of(const void *data, size_t size) {
    int descriptor = memfd_create(\"data\", 0);
    if (write(descriptor, data, size) < 0 || lseek(descriptor, 0, SEEK_SET)) exit(0);
    return descriptor;
}
";
pub(super) const PATH: &str = "\
static char *path_of(int descriptor) {
    char *path = (char *)malloc(32);
    snprintf(path, 32, \"/proc/self/fd/%d\", descriptor);
    return path;
}
";

pub(super) const HELPERS: Helpers = Helpers {
    reader: "read_ends",
    feeder: "give_unread",
};
