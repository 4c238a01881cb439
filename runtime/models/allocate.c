/* Allocators that differ from `malloc` and its kin by more than their name. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

int MODEL(posix_memalign)(void **block, size_t alignment, size_t size) {
    if ((alignment < sizeof(void *)) | ((alignment & (alignment - 1)) != 0)) return EINVAL;
    void *made = aligned_alloc(alignment, size);
    if (!made) return ENOMEM;
    *block = made;
    return 0;
}

void *MODEL(memalign)(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
void *MODEL(valloc)(size_t size) { return aligned_alloc(4096, size); }

void *MODEL(reallocarray)(void *block, size_t count, size_t size) {
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total)) return realloc(block, total);
    ERRNO = ENOMEM;
    return NULL;
}

/* The kernel's. `__GFP_ZERO` asks for zeros. */
enum { GFP_ZERO = 0x100 };

void *MODEL(kzalloc)(size_t size) { return calloc(1, size); }
void *MODEL(kmalloc)(size_t size, unsigned flags) { return flags & GFP_ZERO ? calloc(1, size) : malloc(size); }

void *MODEL(kmalloc_array)(size_t count, size_t size, unsigned flags) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : MODEL(kmalloc)(total, flags);
}

void *MODEL(vmalloc_array)(size_t count, size_t size) { return MODEL(kmalloc_array)(count, size, 0); }

/* What `kmalloc` and `kmalloc_node` turn into for a constant size. */
void *MODEL(__kmalloc_cache)(UNUSED void *cache, unsigned flags, size_t size) { return MODEL(kmalloc)(size, flags); }
void *MODEL(__kmalloc_cache_node)(UNUSED void *cache, unsigned flags, UNUSED int node, size_t size) {
    return MODEL(kmalloc)(size, flags);
}

/* Which argument has the flags depends on CONFIG_SLAB_BUCKETS, so they may have asked for zeros. */
void *MODEL(__kvmalloc_node)(size_t size) { return __model_imprecise(), calloc(1, size); }

void *MODEL(kmemdup)(const void *from, size_t size) {
    void *copy = malloc(size);
    return copy ? memmove(copy, from, size) : NULL;
}
