/* Makes an object of each region that the program maps. */
#include "check.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

/* From the Rust part. */
provenance_t __ucsan_region_begin(site_t, const void *address, uint64_t size);
uint64_t __ucsan_region_size(const void *address, provenance_t);
void __ucsan_region_extend(provenance_t, address_t end);
void __ucsan_region_end(site_t, provenance_t);

static size_t whole_pages(size_t size) { return (size + getpagesize() - 1) & -(size_t)getpagesize(); }

static void *map(struct call *call, void *wish, size_t size, int rights, int flags, int file, off_t at) {
    void *region = mmap(wish, size, rights, flags, file, at);
    /* One whose address was chosen is usually a part or a neighbour of another, and is used along with that. */
    if (region == MAP_FAILED || region == wish || flags & MAP_GROWSDOWN) return region;
    /* Programs rely on the zeros that fill the last page of a file. */
    call->result = __ucsan_region_begin(call->site, region, flags & MAP_ANONYMOUS ? size : whole_pages(size));
    return region;
}

WRAP(void *, mmap, (void *wish, size_t size, int rights, int flags, int file, off_t at), return map(&call, wish, size, rights, flags, file, at);)
WRAP(void *, mmap64, (void *wish, size_t size, int rights, int flags, int file, off_t at), return map(&call, wish, size, rights, flags, file, at);)

/* An object has no holes, so only a whole region can end. */
WRAP(int, munmap, (void *region, size_t size), {
    int result = munmap(region, size);
    size_t known = __ucsan_region_size(region, call.arguments[0]);
    if (result == 0 && known && whole_pages(known) == whole_pages(size)) __ucsan_region_end(call.site, call.arguments[0]);
    return result;
})

WRAP(void *, mremap, (void *old, size_t old_size, size_t size, int flags, ...), {
    va_list rest;
    va_start(rest, flags);
    void *region = mremap(old, old_size, size, flags, flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL);
    va_end(rest);
    size_t known = __ucsan_region_size(old, call.arguments[0]);
    if (region == MAP_FAILED) return region;
    if (region == old) {
        __ucsan_region_extend(call.arguments[0], (address_t)region + whole_pages(size));
        return within(&call, 0, region);
    }
    /* Other flags keep the old region, or choose the place of the new one. */
    if (flags != MREMAP_MAYMOVE) return region;
    if (known && whole_pages(known) == whole_pages(old_size)) __ucsan_region_end(call.site, call.arguments[0]);
    call.result = __ucsan_region_begin(call.site, region, whole_pages(size));
    return region;
})
