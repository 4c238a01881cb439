// planted_kernel_flags.c, corrected.
// RUN: --entry start
void *__kmalloc(unsigned long size, unsigned flags);

int start(int fast) {
    int *value = __kmalloc(sizeof *value, fast == 9 ? 0xdc1 : 0xdc0);
    if (!value) return 0;
    if (*value) return 1;
    return 2;
}
