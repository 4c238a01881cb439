// Compresses the text and restores it.
#include "lz4.h"
#include "text.h"

int main(int argc, char **argv) {
    struct text text = read_text(argv + 1);
    int room = LZ4_compressBound(text.size);
    char *packed = malloc(room), *restored = malloc(text.size);
    for (int round = 0; round < 1000; round++) {
        int packed_size = LZ4_compress_default(text.bytes, packed, text.size, room);
        assert(LZ4_decompress_safe(packed, restored, packed_size, text.size) == text.size);
        printf("%d %d\n", packed_size, memcmp(restored, text.bytes, text.size));
    }
}
