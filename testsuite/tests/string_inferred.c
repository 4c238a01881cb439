// A C string ends at its terminator, which an escape at the very end skips.
// RUN: --entry start --loop-limit 4

int start(const char *text) {
    int length = 0;
    while (*text) { // FINDING: 152
        if (*text == '\\') text++;
        text++;
        length++;
    }
    return length;
}
