// A loop that copies a string, and overflows only after 4096 characters.
// RUN: --entry start --budget 10s
int start(const char *text) {
    char copy[4096], *end = copy;
    while (*text && *text != '\n') *end++ = *text++; // FINDING: 152
    return end - copy;
}
