// Decompresses a zlib or gzip stream, piece by piece.
#include <stddef.h>
#include <stdint.h>

#include "zlib.h"

enum { MOST_OUTPUT = 1 << 20, ZLIB_OR_GZIP = 32 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    z_stream stream = {.next_in = (Bytef *)data, .avail_in = (uInt)size};
    if (inflateInit2(&stream, MAX_WBITS + ZLIB_OR_GZIP) != Z_OK)
        return 0;
    Bytef extra[64], name[64], comment[64], output[4096];
    gz_header header = {
        .extra = extra,
        .extra_max = sizeof extra,
        .name = name,
        .name_max = sizeof name,
        .comment = comment,
        .comm_max = sizeof comment,
    };
    inflateGetHeader(&stream, &header);
    do {
        stream.next_out = output;
        stream.avail_out = sizeof output;
    } while (inflate(&stream, Z_NO_FLUSH) == Z_OK && stream.total_out < MOST_OUTPUT);
    inflateEnd(&stream);
    return 0;
}
