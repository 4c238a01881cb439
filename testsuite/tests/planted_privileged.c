// An overflow between instructions that only a kernel may use.
// RUN: --entry start
void start(unsigned i) {
    volatile char table[4];
    __asm__ volatile("cli" ::: "memory");
    if (i <= 4) table[i] = 1; // FINDING: 152
    __asm__ volatile("sti" ::: "memory");
}
