// Callbacks, the environment, clocks, random numbers, allocators, locks, atomics and libm.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 208 209 210
// ENV: run_defaults
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct triple {
    int item[3];
};

void *kzalloc(size_t, unsigned);
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int initialised;

static int compare(const void *a, const void *b) { return (*(int *)a > *(int *)b) - (*(int *)a < *(int *)b); }
static void initialise(void) { initialised++; }

void goals(int which, struct triple in, double real) {
    static const int primes[] = {2, 3, 5, 7, 11, 13};
    int *item = in.item, last = item[2];
    struct triple copy = {{1, 2, 3}};
    char *text;
    time_t start;
    switch (which) {
    case 0:
        qsort(item, 3, sizeof *item, compare);
        if (item[0] > item[1] || item[1] > item[2]) exit(1);
        if (item[0] == last && item[1] == 40 && item[2] == 41) exit(200);
        break;
    case 1: if (bsearch(item, primes, 6, sizeof *item, compare) == primes + 4) exit(201); break;
    case 2: if ((text = getenv("MODE")) && !strcmp(text, "fast") && getenv("MODE") == text) exit(202); break;
    case 3: start = time(NULL); if (time(NULL) < start) exit(2); if (start == 1700000000) exit(203); break;
    case 4: srand(1); if (rand() < 0) exit(3); if (rand() % 1000 == 777) exit(204); break;
    case 5: if (!posix_memalign((void **)&text, 64, 8) && (size_t)text % 64 == 0) exit(205); break;
    case 6: if ((text = kzalloc(4, 0))[3] == 0 && reallocarray(text, (size_t)1 << 62, 8) == NULL) exit(206); break;
    case 7:
        initialised = 0;
        if (pthread_mutex_lock(&lock) || pthread_once(&once, initialise) || pthread_once(&once, initialise)) exit(4);
        exit(initialised == 1 ? 207 : 5);
    case 8: if (__atomic_compare_exchange(&copy, &in, &in, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) exit(208); break;
    case 9: if (floor(real) == 41 && real > 41.5) exit(209); break;
    case 10: if (lround(real) == -3 && fabs(real) < 3) exit(210); break;
    }
}
