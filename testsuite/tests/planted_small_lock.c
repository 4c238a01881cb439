// A lock is allocated with the size of a pointer.
// RUN: --entry start
#include <pthread.h>
#include <stdlib.h>

int start(void) {
    pthread_mutex_t *lock = calloc(1, sizeof lock);
    return lock ? pthread_mutex_lock(lock) : 0; // FINDING: 152
}
