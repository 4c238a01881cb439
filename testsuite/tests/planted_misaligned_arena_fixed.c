// planted_misaligned_arena.c, corrected.
// RUN: --entry start
long start(unsigned char used) {
    long arena[40];
    long *count = (long *)((char *)arena + (used + 7) / 8 * 8);
    return *count = 1;
}
