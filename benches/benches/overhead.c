// The same work on concrete and on symbolic data: table look-ups, arithmetic, loads and stores.
#include <stdint.h>

// The expressions of all rounds must fit in one trace.
enum { SIZE = 4096, ROUNDS = 8 };

static uint32_t digest(const uint8_t *data, uint32_t key) {
    uint32_t table[256], words[SIZE], sum = key;
    for (uint32_t i = 0; i < 256; i++) table[i] = i * 2654435761u;
    for (int i = 0; i < SIZE; i++) words[i] = table[data[i]];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < SIZE; i++) {
            sum = (sum << 5 | sum >> 27) + words[i];
            words[i] ^= table[(i + round) & 0xff];
        }
    return sum;
}

uint32_t symbolic(uint32_t key) {
    uint8_t data[SIZE];
    for (int i = 0; i < SIZE; i++) data[i] = (uint8_t)i;
    return digest(data, key);
}

uint32_t concrete(void) {
    return symbolic(1);
}

// 1,024 paths of next to no work, for the cost of one execution.
int tiny(const uint8_t *input) {
    int count = 0;
    for (int i = 0; i < 10; i++)
        if (input[i] == 'x') count++;
    return count;
}
