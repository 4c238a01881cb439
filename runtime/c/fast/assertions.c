/* libstdc++'s assertions. The replay says what a failed one means, in `explore/assertions.rs`. */
#include "server.h"

#include <stdlib.h>
#include <string.h>

void __library_assertion(int holds, const char *condition) {
    static const char *const words[] = {"size()", "empty()", "_M_len", "_M_is_engaged", "_M_has_value"};
    if (holds) return;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(condition, words[i])) abort();
}

/* Only exploration keeps a vector's iterators within its size. */
void __sanitizer_annotate_contiguous_container(const void *start, const void *end, const void *old, const void *new) {
    (void)start, (void)end, (void)old, (void)new;
}
