// The allocators that the headers of Linux 6.12 call give blocks of the right size, with zeros if those are asked for.
// RUN: --entry start
enum { ZEROED = 0xdc0, ANY_NODE = -1 };
char *__kmalloc_noprof(unsigned long size, unsigned flags);
char *__kmalloc_cache_noprof(void *cache, unsigned flags, unsigned long size);
char *__kmalloc_cache_node_noprof(void *cache, unsigned flags, int node, unsigned long size);
char *__kmalloc_node_noprof(unsigned long size, void *buckets, unsigned flags, int node);
char *__kvmalloc_node_noprof(unsigned long size, unsigned flags, int node);
char *vcalloc_noprof(unsigned long count, unsigned long size);

static char *eight_zeros(int how) {
    if (how == 0) return __kmalloc_noprof(8, ZEROED);
    if (how == 1) return __kmalloc_cache_noprof(0, ZEROED, 8);
    if (how == 2) return __kmalloc_cache_node_noprof(0, ZEROED, ANY_NODE, 8);
    if (how == 3) return __kmalloc_node_noprof(8, 0, ZEROED, ANY_NODE);
    if (how == 4) return __kvmalloc_node_noprof(8, ZEROED, ANY_NODE);
    return vcalloc_noprof(2, 4);
}

int start(int how) {
    char *block = eight_zeros(how);
    if (!block) return 0;
    if (block[7]) __builtin_trap();
    if (how == 0) return block[8]; // FINDING: 152
    if (how == 1) return block[9]; // FINDING: 152
    if (how == 2) return block[10]; // FINDING: 152
    if (how == 3) return block[11]; // FINDING: 152
    if (how == 4) return block[12]; // FINDING: 152
    return block[13]; // FINDING: 152
}
