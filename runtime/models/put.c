/* Unformatted output. What it would read is checked. Only the functions that write blocks can fail. */
#include <string.h>
#include <sys/uio.h>

int MODEL(puts)(const char *string) {
    size_t length = strlen(string);
    __model_show("%s\n", string);
    return (length + 1) & INT32_MAX;
}

int MODEL(fputs)(const char *string, void *file) {
    TOUCH(file);
    CHECK_STRING(string);
    __model_show("%s", string);
    return 1;
}

void MODEL(perror)(const char *string) {
    if (__model_is_input((uintptr_t)string) || string) MODEL(puts)(string);
}

int MODEL(putchar)(int c) {
    __model_use((unsigned char)c);
    __model_show("%c", c);
    return (unsigned char)c;
}

int MODEL(fputc)(int c, void *file) {
    TOUCH(file);
    return MODEL(putchar)(c);
}

/* Whether it fails. */
static int write_block(const void *memory, size_t size) {
    __model_output(memory, size);
    __model_show("%.*s", (int)size, memory);
    return FILE_FAILS();
}

/* How many bytes a descriptor takes. So that a loop of writes ends, only the first of a run can be
   short. That is a guess, as a regular file takes all. */
static long taken(size_t size) {
    static int has_written;
    if (has_written++ || __model_reads_whole()) return size;
    uint32_t left = __model_fresh_input();
    __model_guess();
    return SELECT(left < size, size - left, size);
}

long MODEL(write)(UNUSED int descriptor, const void *memory, size_t size) {
    int fails = write_block(memory, size);
    return SELECT(fails, -1, taken(size));
}

size_t MODEL(fwrite)(const void *memory, size_t size, size_t count, void *file) {
    TOUCH(file);
    return SELECT(write_block(memory, size * count) | (size == 0), 0, count);
}

long MODEL(writev)(UNUSED int descriptor, const struct iovec *parts, int count) {
    size_t size = 0;
    for (int i = 0; i < count; i++) __model_output(parts[i].iov_base, parts[i].iov_len), size += parts[i].iov_len;
    return SELECT(FILE_FAILS(), -1, taken(size));
}
