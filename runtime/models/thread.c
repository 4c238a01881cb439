/* What a program with one thread needs of pthreads. Locks always succeed. */
enum { KEYS = 64, TOO_MANY = 11 };

static void *values[KEYS];
static unsigned key_count;

int MODEL(pthread_mutex_lock)(void *lock) { return TOUCH(lock), 0; }

/* The flag is often a global, and so input. Asking for another value would skip the initialiser. */
int MODEL(pthread_once)(int *done, void (*initialise)(void)) {
    if (__model_sample(*done)) return 0;
    *done = 2;
    initialise();
    return 0;
}

int MODEL(pthread_key_create)(unsigned *key, UNUSED void (*destroy)(void *)) {
    if (key_count == KEYS) return TOO_MANY;
    *key = key_count++;
    return 0;
}

void *MODEL(pthread_getspecific)(unsigned key) { return values[__model_sample(key) % KEYS]; }

int MODEL(pthread_setspecific)(unsigned key, const void *value) {
    values[__model_sample(key) % KEYS] = (void *)value;
    return 0;
}

unsigned long MODEL(pthread_self)(void) { return 1; }
int MODEL(pthread_equal)(unsigned long a, unsigned long b) { return a == b; }
