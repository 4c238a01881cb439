// Compresses the text and restores it.
#include "bzlib.h"
#include "text.h"

// Without stdio, the library leaves its failed assertions to the program.
void bz_internal_error(int code) { abort(); }

int main(int argc, char **argv) {
    struct text text = read_text(argv + 1);
    char *packed = malloc(text.size), *restored = malloc(text.size);
    for (int round = 0; round < 20; round++) {
        unsigned packed_size = text.size, size = text.size;
        assert(BZ2_bzBuffToBuffCompress(packed, &packed_size, text.bytes, text.size, 9, 0, 0) == BZ_OK);
        assert(BZ2_bzBuffToBuffDecompress(restored, &size, packed, packed_size, 0, 0) == BZ_OK);
        printf("%u %d\n", packed_size, memcmp(restored, text.bytes, size));
    }
}
