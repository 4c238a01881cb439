/* At exit, finds the heap blocks that nothing points to. Any aligned word may be a pointer. */
#include "check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The link defines this under `--leaks`. */
extern const char __ucsan_finds_leaks[] __attribute__((weak));
extern const uint64_t __ucsan_shadow_range[2];

struct block {
    uint64_t start, size;
    site_t site;
    struct block *next; /* on the list of those to scan */
    int reached;
};

struct heap {
    struct block *blocks, *to_scan;
    size_t count;
};

static int by_start(const void *a, const void *b) {
    uint64_t x = ((const struct block *)a)->start, y = ((const struct block *)b)->start;
    return (x > y) - (x < y);
}

static int by_site(const void *a, const void *b) {
    site_t x = ((const struct block *)a)->site, y = ((const struct block *)b)->site;
    return (x > y) - (x < y);
}

/* The block that an address points into, or just past. */
static struct block *find(const struct heap *heap, uint64_t address) {
    size_t low = 0, high = heap->count;
    if (address < heap->blocks->start) return NULL;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(heap->blocks[middle].start <= address ? &low : &high) = middle;
    }
    return address - heap->blocks[low].start <= heap->blocks[low].size ? &heap->blocks[low] : NULL;
}

static void scan(struct heap *heap, uint64_t start, uint64_t end, int skip_blocks) {
    for (uint64_t at = start; at + 8 <= end; at += 8) {
        struct block *target = find(heap, *(const uint64_t *)at);
        if (!target || target->reached || (skip_blocks && find(heap, at))) continue;
        target->reached = 1;
        target->next = heap->to_scan;
        heap->to_scan = target;
    }
}

/* The roots are all private writable memory but the heap, the shadows and the dead part of the stack. */
static void scan_roots(struct heap *heap, FILE *maps, uint64_t stack_pointer) {
    char line[4352], rights[5];
    uint64_t start, end;
    while (fgets(line, sizeof line, maps)) {
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s", &start, &end, rights) != 3) continue;
        int is_shadow = start >= __ucsan_shadow_range[0] && end <= __ucsan_shadow_range[1];
        if (strncmp(rights, "rw", 2) != 0 || rights[3] != 'p' || is_shadow || strstr(line, "[heap]")) continue;
        scan(heap, stack_pointer - start < end - start ? stack_pointer : start, end, 1);
    }
}

static int report(struct heap *heap) {
    int found = 0;
    qsort(heap->blocks, heap->count, sizeof *heap->blocks, by_site);
    for (size_t i = 0; i < heap->count;) {
        site_t site = heap->blocks[i].site;
        uint64_t bytes = 0, count = 0;
        for (; i < heap->count && heap->blocks[i].site == site; i++)
            if (!heap->blocks[i].reached) bytes += heap->blocks[i].size, count++;
        if (!count || !site) continue;
        if (!found++) fflush(NULL);
        __ucsan_print("ucsan: leak: %" PRIu64 " byte%s in %" PRIu64 " block%s\n", bytes, bytes == 1 ? "" : "s", count,
                      count == 1 ? "" : "s");
        __ucsan_print_site("allocated at", site);
    }
    return found;
}

__attribute__((noinline)) static void find_leaks(uint64_t stack_pointer) {
    struct ucsan_fault found;
    size_t most = 0;
    for (uint32_t slot = 0; __ucsan_next_block(&slot, &found);) most++;
    if (!most) return;
    /* Shared memory is no root. */
    struct heap heap = {mmap(NULL, most * sizeof(struct block), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), NULL, 0};
    for (uint32_t slot = 0; heap.blocks != MAP_FAILED && heap.count < most && __ucsan_next_block(&slot, &found);)
        heap.blocks[heap.count++] = (struct block){.start = found.address, .size = found.size, .site = found.created};
    FILE *maps = heap.count ? fopen("/proc/self/maps", "re") : NULL;
    if (!maps) {
        __ucsan_print("ucsan: cannot look for leaks without /proc/self/maps and some free memory\n");
        return;
    }
    qsort(heap.blocks, heap.count, sizeof *heap.blocks, by_start);
    scan_roots(&heap, maps, stack_pointer);
    fclose(maps);
    while (heap.to_scan) {
        struct block *block = heap.to_scan;
        heap.to_scan = block->next;
        scan(&heap, block->start, block->start + block->size, 0);
    }
    if (report(&heap)) _exit(LEAK);
}

/* After the program's own destructors. */
__attribute__((destructor(101))) static void at_exit(void) {
    if (!__ucsan_finds_leaks) return;
    /* The slots still hold pointers from the last calls, and a caller's may be in a register. */
    memset(__ucsan_thread.arguments, 0, sizeof __ucsan_thread.arguments);
    __builtin_unwind_init();
    volatile uint64_t here = 0;
    find_leaks((uint64_t)&here);
}
