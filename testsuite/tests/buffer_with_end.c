// A pointer and the `end` beside it bound a buffer.
// RUN: --entry start
int start(const unsigned char *cursor, const unsigned char *end) {
    if (cursor >= end || end - cursor > 100) return -1;
    if (end[-1] == 0) return 0;
    int first = *cursor++;
    if (first == 1 && cursor < end) return *cursor;
    return first == 2 ? *cursor : first; // FINDING: 152
}
