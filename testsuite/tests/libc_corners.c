// Corners of the C library. Each assertion holds on glibc.
// RUN: --entry start
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <error.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void strings(void) {
    char unterminated[4] = {'1', 0, ',', '\n'}, digits[3] = {'1', '2', ','}, line[] = "quit", *rest, text[16];
    assert(rawmemchr(unterminated, '\n') == unterminated + 3 && strcspn(digits, ",") == 2);
    assert(strtok_r(line, " ", &rest) == line && rest == line + 4 && !strtok_r(NULL, " ", &rest));
    snprintf(text, sizeof text, "%010a", 1.0);
    assert(!strcmp(text, "0x00001p+0"));
    char slashes[] = "//";
    assert(!strcmp(dirname(slashes), "//") && !strcmp(strsignal(SIGKILL), "Killed"));
    unsigned long value;
    assert(sscanf("99999999999999999999999", "%lu", &value) == 1 && value == ULONG_MAX && errno == ERANGE);
}

static void streams(void) {
    char one[1];
    FILE *file = fmemopen("a", 1, "r");
    assert(fgets(one, 1, file) == one && !*one && fileno(stdout) == 1 && fileno(stderr) == 2);
    while (fgetc(file) != EOF) {}
    ungetc('x', file);
    assert(!feof(file));
    fclose(file);
}

static void process(void) {
    char one[1], *words[] = {"p", "--col", NULL};
    struct option options[] = {{"color", 0, NULL, 'c'}, {"colour", 0, NULL, 'c'}, {0}};
    struct timeval now;
    struct timezone zone;
    time_t last = 67768036191676799, first = -67768040609740800;
    optind = 0;
    assert(getopt_long(2, words, "", options, NULL) == 'c');
    assert(setenv("A=B", "1", 1) == -1 && !getcwd(one, 1) && errno == ERANGE);
    assert(!gettimeofday(&now, &zone) && zone.tz_minuteswest == 0);
    last++, first--;
    assert(!gmtime(&last) && !gmtime(&first) && errno == EOVERFLOW);
}

static void locks(void) {
    pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    assert(!pthread_mutex_lock(&plain) && pthread_mutex_trylock(&plain) == EBUSY);
    assert(!pthread_mutex_unlock(&plain) && !pthread_mutex_trylock(&plain));
    assert(!pthread_mutex_lock(&recursive) && !pthread_mutex_trylock(&recursive));
}

int start(int i) {
    int table[4] = {0};
    strings(), streams(), process(), locks();
    if (i < 0) error(EXIT_FAILURE, 0, "negative");
    if (i > 3) error_at_line(1, 0, "file", 1, "too large");
    return table[i];
}
