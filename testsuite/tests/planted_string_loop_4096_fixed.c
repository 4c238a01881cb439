// planted_string_loop_4096.c, corrected.
// RUN: --entry start --budget 4s
int start(const char *text) {
    char copy[4096], *end = copy;
    while (*text && *text != '\n' && end < copy + sizeof copy) *end++ = *text++;
    return end - copy;
}
