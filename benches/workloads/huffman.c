// Decodes a canonical prefix code bit by bit, as a decompressor does: conditions that span bytes.
// INPUT: 4 bytes   PATHS: 2457
#include <stdint.h>

enum { LONGEST = 5, SYMBOLS = 4, END = 256 };

// How many codes have each length, and the symbols in the order of their codes.
static const int count_of[LONGEST + 1] = {0, 0, 1, 2, 5, 5};
static const uint16_t symbol_of[] = {'e', 't', 257, 'a', 'o', 'n', 258, 259, 'i', 's', 'r', END, 260};

struct bits { const uint8_t *next; uint32_t held; int count; };

static int take(struct bits *bits, int count) {
    while (bits->count < count) {
        bits->held |= (uint32_t)*bits->next++ << bits->count;
        bits->count += 8;
    }
    int value = bits->held & ((1u << count) - 1);
    bits->held >>= count;
    bits->count -= count;
    return value;
}

static int decode(struct bits *bits) {
    int code = 0, first = 0, index = 0;
    for (int length = 1; length <= LONGEST; length++) {
        code |= take(bits, 1);
        if (code - first < count_of[length]) return symbol_of[index + code - first];
        index += count_of[length];
        first = (first + count_of[length]) << 1;
        code <<= 1;
    }
    return -1;
}

int run(const uint8_t *input) {
    struct bits bits = {input, 0, 0};
    int produced = 0;
    for (int i = 0; i < SYMBOLS; i++) {
        int symbol = decode(&bits);
        if (symbol < 0) return -1;
        if (symbol == END) break;
        if (symbol < END) {
            produced++;
            continue;
        }
        if (take(&bits, 3) >= produced) return -2;
        produced += symbol - END + 1;
    }
    return produced;
}
