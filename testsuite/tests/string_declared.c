// --string makes a string of a pointer that does not look like one.
// RUN: --entry start --string blob

int start(const void *blob) {
    const unsigned char *bytes = blob;
    if (bytes[0] == 0 || bytes[1] != 0) return 0;
    return bytes[2]; // FINDING: 152
}
