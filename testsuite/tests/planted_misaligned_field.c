// A number is read from the second byte of a message.
// RUN: --entry start
#include <stddef.h>
#include <stdint.h>

struct __attribute__((packed)) header {
    uint8_t kind;
    uint32_t length;
};

uint32_t start(const unsigned char *data, size_t size) {
    if (size < sizeof(struct header)) return 0;
    return *(const uint32_t *)(data + 1); // FINDING: 165
}
