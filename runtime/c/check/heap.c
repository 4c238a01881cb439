/* The allocator of the whole process: the C library's, with an object for each block. Blocks lie
   where they would anyway, and freed memory is used again at once. */
#include "check.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);

/* What native code writes to its own blocks is not seen, so they count as initialised. */
static void *begin(struct call *call, void *block, size_t size, int zeroed) {
#ifdef UCSAN_FAST
    __ucsan_allocated(call->site, block, size);
#endif
    if (block) call->result = __ucsan_heap_begin(call->site, (address_t)block, size, zeroed || !call->instrumented);
    if (call->instrumented) __ucsan_made_by(call->result, MALLOC);
    return block;
}

static void end(const struct call *call, void *block) {
    if (!block) return;
    if (call->instrumented) __ucsan_released_by(call->site, (address_t)block, call->arguments[0], MALLOC, 0);
    __ucsan_heap_end(call->site, (address_t)block, call->arguments[0]);
    __libc_free(block);
}

/* The bytes that the C library has set aside, from the size in the header before a block. */
static size_t capacity(const void *block) { return (((const size_t *)block)[-1] & ~(size_t)7) - 2 * sizeof(size_t); }

/* The library's own `realloc` would move the bytes before their shadows could follow. */
static void *resize(struct call *call, void *old, size_t size) {
    if (!old) return begin(call, __libc_malloc(size), size, 0);
    size_t old_size = __ucsan_heap_size(call->site, old, call->arguments[0]);
    if (size == 0) {
        end(call, old);
        return NULL;
    }
    if (size <= capacity(old) && size >= capacity(old) / 2) {
        call->result = __ucsan_heap_resize(call->site, old, call->arguments[0], size);
        if (size > old_size) __ucsan_set_initialised((address_t)old + old_size, size - old_size, !call->instrumented);
        return old;
    }
    /* Spare room keeps growth in small steps from taking quadratic time. */
    size_t spare = size > old_size && size - old_size < old_size / 4 ? old_size / 4 : 0;
    void *block = begin(call, __libc_malloc(size + spare), size, 0);
    if (block) {
        __ucsan_copy_shadows((address_t)block, (address_t)old, least(size, old_size));
        memcpy(block, old, least(size, old_size));
        end(call, old);
    }
    return block;
}

REPLACEABLE void *malloc(size_t size) {
    ENTER(malloc);
    return begin(&call, __libc_malloc(size), size, 0);
}

REPLACEABLE void *calloc(size_t count, size_t size) {
    ENTER(calloc);
    return begin(&call, __libc_calloc(count, size), count * size, 1);
}

REPLACEABLE void *realloc(void *old, size_t size) {
    ENTER(realloc);
    return resize(&call, old, size);
}

WRAP(void *, reallocarray, (void *old, size_t count, size_t size), return resize(&call, old, times(count, size));)

REPLACEABLE void free(void *block) {
    ENTER(free);
    end(&call, block);
}

REPLACEABLE void *memalign(size_t alignment, size_t size) {
    ENTER(memalign);
    return begin(&call, __libc_memalign(alignment, size), size, 0);
}

REPLACEABLE void *aligned_alloc(size_t alignment, size_t size) {
    ENTER(aligned_alloc);
    return begin(&call, __libc_memalign(alignment, size), size, 0);
}

REPLACEABLE void *valloc(size_t size) {
    ENTER(valloc);
    return begin(&call, __libc_memalign(getpagesize(), size), size, 0);
}

REPLACEABLE void *pvalloc(size_t size) {
    ENTER(pvalloc);
    size_t page = getpagesize(), whole = times(size / page + (size % page != 0), page);
    return begin(&call, __libc_memalign(page, whole), whole, 0);
}

REPLACEABLE int posix_memalign(void **result, size_t alignment, size_t size) {
    ENTER(posix_memalign);
    if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return EINVAL;
    void *block = begin(&call, __libc_memalign(alignment, size), size, 0);
    if (!block) return ENOMEM;
    writes(ARGUMENT(0, result), sizeof *result);
    *result = block;
    __ucsan_set_provenance(result, call.result);
    return 0;
}

REPLACEABLE size_t malloc_usable_size(void *block) {
    ENTER(malloc_usable_size);
    return block ? __ucsan_heap_size(call.site, block, call.arguments[0]) : 0;
}
