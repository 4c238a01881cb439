// An index past a mapped region.
// RUN: --entry start
#include <sys/mman.h>

int start(unsigned i) {
    char *region = mmap(0, 100, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) return 0;
    if (i <= 100) region[i] = 1; // FINDING: 152
    return munmap(region, 100);
}
