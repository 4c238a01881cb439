/* The functions of the C library that native code must share with explored code during a run: one
   heap, so that either can free what the other allocated, and the ways to end the process. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "explore.h"

void *__libc_calloc(size_t, size_t);
void *__libc_memalign(size_t, size_t);
void *__libc_realloc(void *, size_t);
void __libc_free(void *);

void *memalign(size_t alignment, size_t size) {
    return __ucsan_running ? __ucsan_native_allocate(size, alignment) : __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

void *malloc(size_t size) { return memalign(16, size); }

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

void *calloc(size_t count, size_t size) {
    size_t total;
    if (!__ucsan_running) return __libc_calloc(count, size);
    return __builtin_mul_overflow(count, size, &total) ? NULL : __ucsan_native_allocate(total, 16);
}

void free(void *block) {
    if (__ucsan_native_size(block) < 0) __libc_free(block);
    else if (__ucsan_running) __ucsan_native_free(block, NULL, 0);
}

void *realloc(void *block, size_t size) {
    if (block && __ucsan_native_size(block) < 0) return __libc_realloc(block, size);
    void *moved = malloc(size);
    if (block && moved) __ucsan_native_free(block, moved, size);
    return moved;
}

size_t malloc_usable_size(void *block) {
    int64_t size = __ucsan_native_size(block);
    return size < 0 ? 0 : size;
}

/* How the models print, when the program's output is shown. */
void __model_vshow(const char *format, va_list arguments) {
    int before = errno;
    vdprintf(STDERR_FILENO, format, arguments);
    errno = before;
}

void __model_show(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    __model_vshow(format, arguments);
    va_end(arguments);
}

static _Noreturn void end(int status) {
    if (__ucsan_running) __ucsan_native_end(status);
    for (;;) syscall(SYS_exit_group, status);
}

_Noreturn void abort(void) { end(-1); }

_Noreturn void exit(int status) { end(status & 0xff); }

_Noreturn void _exit(int status) { end(status & 0xff); }
