// planted_small_lock.c, corrected.
// RUN: --entry start
#include <pthread.h>
#include <stdlib.h>

int start(void) {
    pthread_mutex_t *lock = calloc(1, sizeof *lock);
    return lock ? pthread_mutex_lock(lock) : 0;
}
