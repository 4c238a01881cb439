// A loop that copies a string, and overflows only after 300 characters.
// RUN: --entry start --budget 4s
int start(const char *text) {
    char copy[300], *end = copy;
    while (*text && *text != '\n') *end++ = *text++; // FINDING: 152
    return end - copy;
}
