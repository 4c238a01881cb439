// planted_freed_lock.c, corrected.
// RUN: --entry start
#include <pthread.h>
#include <stdlib.h>

void start(void) {
    pthread_rwlock_t *lock = calloc(1, sizeof *lock);
    pthread_rwlock_unlock(lock);
}
