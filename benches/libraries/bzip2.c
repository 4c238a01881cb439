// Decompresses a bzip2 stream, with the fast or the small algorithm.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "bzlib.h"

// Without stdio, the library leaves its failed assertions to the program.
void bz_internal_error(int code) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned room = 1 << 14;
    char *output = malloc(room);
    if (!output)
        return 0;
    int small = size % 2;
    BZ2_bzBuffToBuffDecompress(output, &room, (char *)data, (unsigned)size, small, 0);
    free(output);
    return 0;
}
