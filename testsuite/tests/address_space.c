// The shadows cover memory wherever the system puts it: mappings, libraries and the stack.
// METADATA: address_space.yaml
// FLAG: 200,1
// ENV: run_defaults
#include <stdlib.h>
#include <sys/mman.h>

void start(int x) {
    int *mapped[8], local = x;
    for (int i = 0; i < 8; i++) {
        mapped[i] = mmap(NULL, 1 << 24, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped[i] == MAP_FAILED) return;
        mapped[i][1 << 20] = local + i;
    }
    if (mapped[7][1 << 20] == 107 && mapped[0][1 << 20] == 100) exit(200);
}
