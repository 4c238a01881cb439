/* A handler with a local in memory interrupts allocations, in a program that has had a thread. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>

static volatile sig_atomic_t ticks;

static void on_tick(int number) {
    waitpid(-1, &number, WNOHANG);
    ticks++;
}

static void *nothing(void *argument) { return argument; }

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
    signal(SIGALRM, on_tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (ticks < 200) {
        char *volatile block = malloc(40);
        *block = 1;
        free(block);
    }
}
