// An arena hands out a number at any offset.
// RUN: --entry start
long start(unsigned char used) {
    long arena[40];
    long *count = (long *)((char *)arena + used);
    return *count = 1; // FINDING: 165
}
