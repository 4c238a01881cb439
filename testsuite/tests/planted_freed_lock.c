// A lock that is released after the block that holds it.
// RUN: --entry start
#include <pthread.h>
#include <stdlib.h>

void start(void) {
    pthread_rwlock_t *lock = calloc(1, sizeof *lock);
    free(lock);
    pthread_rwlock_unlock(lock); // FINDING: 151
}
