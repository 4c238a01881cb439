// The C half of rust_ffi.rs.
#include <stdint.h>
#include <string.h>

void clear_words(uint32_t *words, size_t count) {
    memset(words, 0, count * sizeof *words);
}
