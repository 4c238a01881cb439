// A use after `munmap`.
// RUN: --entry start
#include <sys/mman.h>

int start(void) {
    char *region = mmap(0, 100, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) return 0;
    int first = region[0];
    munmap(region, 100);
    return region[0]; // FINDING: 151
}
