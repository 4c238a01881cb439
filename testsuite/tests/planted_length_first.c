// A length that comes before its buffer.
// RUN: --entry start
int start(unsigned long len, const char *buf) {
    if (len == 0 || len > 4) return 0;
    return buf[len]; // FINDING: 152
}
