// Flags that do not always ask for zeros.
// RUN: --entry start
void *__kmalloc(unsigned long size, unsigned flags);

int start(int fast) {
    int *value = __kmalloc(sizeof *value, fast == 9 ? 0xcc0 : 0xdc0);
    if (!value) return 0;
    if (*value) return 1; // FINDING: 150
    return 2;
}
