/* `mmap`. A region is an object, so an access past its end or after `munmap` is found. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

void SHARED(_share)(struct stream *stream, int descriptor);

enum { PAGE = 4096 };

void *MODEL(mmap)(UNUSED void *hint, size_t size, int rights, int flags, int descriptor, long offset) {
    if (flags & MAP_FIXED) __model_give_up();
    if (!size) return ERRNO = EINVAL, MAP_FAILED;
    if (FILE_FAILS()) return MAP_FAILED;
    /* The rights of a region are not enforced. */
    if (!(rights & PROT_WRITE)) __model_imprecise();
    int is_file = !(flags & MAP_ANONYMOUS);
    /* Programs rely on the zeros between the end of a file and the end of its page. */
    char *region = __model_map(is_file ? ((size - 1) | (PAGE - 1)) + 1 : size);
    if (!region) return ERRNO = ENOMEM, MAP_FAILED;
    struct stream file = {0};
    if (is_file) SHARED(_share)(&file, descriptor);
    if (is_file && !file.data) __model_fill_input(region, size);
    if (file.data && (uint64_t)offset < file.size) memcpy(region, file.data + offset, MIN(size, file.size - offset));
    return region;
}

int MODEL(munmap)(void *region, size_t size) { return __model_unmap(region, size), 0; }
