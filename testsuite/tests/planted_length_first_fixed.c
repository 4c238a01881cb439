// planted_length_first.c, corrected.
// RUN: --entry start
int start(unsigned long len, const char *buf) {
    if (len == 0 || len > 4) return 0;
    return buf[len - 1];
}
