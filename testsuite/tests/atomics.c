// Atomic operations keep both the old and the new value symbolic.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204 205 206
// ABSENT: 199
#include <stdatomic.h>
#include <stdlib.h>

void start(int which, int x, int y) {
    atomic_int cell = x;
    int expected = 77, plain = x;
    switch (which) {
    case 0: if (atomic_fetch_add(&cell, y) == 40 && atomic_load(&cell) == 42) exit(200); break;
    case 1: if (atomic_exchange(&cell, y) == 5 && cell == 6) exit(201); break;
    case 2: if (atomic_compare_exchange_strong(&cell, &expected, y) && cell == 78) exit(202); break;
    case 3: if (!atomic_compare_exchange_strong(&cell, &expected, y) && expected == 79) exit(203); break;
    case 4: if (__sync_nand_and_fetch(&plain, 0xff) == ~0x12) exit(204); break;
    case 5: if (__atomic_fetch_max(&plain, y, __ATOMIC_RELAXED) == -3 && plain == 9) exit(205); break;
    case 6: cell *= 3; if (cell == 333) exit(206); break;
    case 7: atomic_fetch_or(&cell, 1); if (cell == 2) exit(199); break;
    }
}
