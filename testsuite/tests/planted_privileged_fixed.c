// planted_privileged.c, corrected.
// RUN: --entry start
void start(unsigned i) {
    volatile char table[8];
    __asm__ volatile("cli" ::: "memory");
    if (i <= 4) table[i] = 1;
    __asm__ volatile("sti" ::: "memory");
}
