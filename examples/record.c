// A parser for one record: a tag, a length, a name of that length, and a checksum.
// It has a bug: cargo ucsan run examples/record.c --entry record_parse
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int record_parse(const uint8_t *data, size_t size) {
    char name[16];
    if (size < 3 || data[0] != 'N') return -1;
    size_t length = data[1];
    if (length > sizeof name || length > size - 3) return -1;
    memcpy(name, data + 2, length);
    name[length] = '\0';
    return name[0] == data[2 + length];
}
