/* What a program with one thread needs of pthreads. A lock never waits. */
enum { KEYS = 64, LOCKS = 8, MUTEX_SIZE = 40, CONDITION_SIZE = 48, RWLOCK_SIZE = 56, TOO_MANY = 11, BUSY = 16 };
/* Where a mutex says that it is recursive, and how. */
enum { KIND = 4, RECURSIVE = 1 };

static void *values[KEYS];
static unsigned key_count;

/* The addresses of the mutexes that this run holds. Any further one counts as free. */
static uintptr_t held[LOCKS];
static int has_types;

static uintptr_t *place_of(uintptr_t address) {
    for (int i = 0; i < LOCKS; i++)
        if (held[i] == address) return &held[i];
    return NULL;
}

int MODEL(pthread_mutex_lock)(void *lock) {
    __model_check(lock, MUTEX_SIZE);
    uintptr_t *place = place_of(0);
    if (place) *place = __model_sample((uintptr_t)lock);
    return 0;
}

int MODEL(pthread_mutex_unlock)(void *lock) {
    __model_check(lock, MUTEX_SIZE);
    uintptr_t *place = place_of(__model_sample((uintptr_t)lock));
    if (place) *place = 0;
    return 0;
}

int MODEL(pthread_mutex_init)(void *lock) { return __model_check(lock, MUTEX_SIZE), 0; }
int MODEL(pthread_cond_init)(void *condition) { return __model_check(condition, CONDITION_SIZE), 0; }
int MODEL(pthread_rwlock_init)(void *lock) { return __model_check(lock, RWLOCK_SIZE), 0; }

int MODEL(pthread_mutexattr_settype)(UNUSED void *attributes, UNUSED int type) { return has_types = 1, 0; }

int MODEL(pthread_mutex_trylock)(void *lock) {
    __model_check(lock, MUTEX_SIZE);
    if (!place_of(__model_sample((uintptr_t)lock))) return MODEL(pthread_mutex_lock)(lock);
    int words[KIND + 1];
    __model_peek(words, lock, sizeof words);
    /* Which mutex was given which type is not followed. */
    if (has_types || __model_is_input(words[KIND])) __model_imprecise();
    return has_types || __model_sample(words[KIND]) == RECURSIVE ? MODEL(pthread_mutex_lock)(lock) : BUSY;
}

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
