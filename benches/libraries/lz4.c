// Decompresses LZ4 frames, piece by piece.
#include <stddef.h>
#include <stdint.h>

#include "lz4frame.h"

enum { MOST_OUTPUT = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        return 0;
    char output[4096];
    for (size_t total = 0; total < MOST_OUTPUT;) {
        size_t written = sizeof output, read = size;
        size_t result = LZ4F_decompress(context, output, &written, data, &read, NULL);
        if (LZ4F_isError(result) || (!read && !written))
            break;
        data += read;
        size -= read;
        total += written;
    }
    LZ4F_freeDecompressionContext(context);
    return 0;
}
