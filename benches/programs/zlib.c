// Compresses the text and restores it.
#include "text.h"
#include "zlib.h"

int main(int argc, char **argv) {
    struct text text = read_text(argv + 1);
    Bytef *packed = malloc(compressBound(text.size)), *restored = malloc(text.size);
    for (int round = 0; round < 30; round++) {
        uLongf packed_size = compressBound(text.size), size = text.size;
        assert(compress(packed, &packed_size, (Bytef *)text.bytes, text.size) == Z_OK);
        assert(uncompress(restored, &size, packed, packed_size) == Z_OK);
        printf("%lu %d\n", packed_size, memcmp(restored, text.bytes, size));
    }
}
