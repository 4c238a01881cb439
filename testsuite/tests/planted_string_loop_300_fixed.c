// planted_string_loop_300.c, corrected.
// RUN: --entry start --budget 4s
int start(const char *text) {
    char copy[300], *end = copy;
    while (*text && *text != '\n' && end < copy + sizeof copy) *end++ = *text++;
    return end - copy;
}
