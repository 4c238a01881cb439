// Walks a message in the wire format of Protocol Buffers: a switch, and 64-bit variable integers.
// INPUT: 7 bytes   PATHS: 3028
#include <stdint.h>

enum { SIZE = 7 };
struct reader { const uint8_t *bytes; int at; };

static int varint(struct reader *reader, uint64_t *value) {
    *value = 0;
    for (int shift = 0; reader->at < SIZE; shift += 7) {
        uint8_t byte = reader->bytes[reader->at++];
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return 1;
    }
    return 0;
}

static int skip(struct reader *reader, uint64_t count) {
    if (count > (uint64_t)(SIZE - reader->at)) return 0;
    for (uint64_t done = 0; done < count; done++) reader->at++;
    return 1;
}

int run(const uint8_t *input) {
    struct reader reader = {input, 0};
    uint64_t key, value, last_field = 0;
    int negatives = 0;
    while (reader.at < SIZE) {
        if (!varint(&reader, &key)) return -1;
        if (key >> 3 <= last_field) return -2;
        last_field = key >> 3;
        switch (key & 7) {
        case 0:
            if (!varint(&reader, &value)) return -1;
            if ((int64_t)(value >> 1 ^ -(value & 1)) < -10) negatives++;
            break;
        case 2:
            if (!varint(&reader, &value)) return -1;
            if (!skip(&reader, value)) return -3;
            break;
        case 5:
            if (!skip(&reader, 4)) return -3;
            break;
        default:
            return -4;
        }
    }
    return negatives;
}
