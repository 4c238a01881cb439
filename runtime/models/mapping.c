/* `mmap`. A region is an object, so an access past its end or after `munmap` is found. */
#include <errno.h>
#include <sys/mman.h>

enum { PAGE = 4096 };

void *MODEL(mmap)(UNUSED void *hint, size_t size, int rights, int flags, UNUSED int descriptor, UNUSED long offset) {
    if (flags & MAP_FIXED) __model_give_up();
    if (!size) return ERRNO = EINVAL, MAP_FAILED;
    if (FILE_FAILS()) return MAP_FAILED;
    /* The rights of a region are not enforced. */
    if (!(rights & PROT_WRITE)) __model_imprecise();
    int is_file = !(flags & MAP_ANONYMOUS);
    /* Programs rely on the zeros between the end of a file and the end of its page. */
    char *region = __model_map(is_file ? ((size - 1) | (PAGE - 1)) + 1 : size);
    if (!region) return ERRNO = ENOMEM, MAP_FAILED;
    if (is_file) __model_fill_input(region, size);
    return region;
}

int MODEL(munmap)(void *region, size_t size) { return __model_unmap(region, size), 0; }
