// Calls can fail and stubs can set errno. Code that allows for that has no finding.
// RUN: --entry goals
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int elsewhere(void);

void goals(int which) {
    char text[4];
    long count;
    struct stat status;
    switch (which) {
    case 0:
        text[read(0, text, 3)] = 0; // FINDING: 152
        break;
    case 1:
        fclose(fopen("x", "r")); // FINDING: 153
        break;
    case 2:
        if (stat("x", &status) < 0 && errno == ENOENT) abort(); // FINDING: 171
        break;
    case 3:
        errno = 0;
        if (elsewhere() < 0 && errno == EINTR) abort(); // FINDING: 171
        break;
    case 4:
        if (errno == EPIPE) abort(); // FINDING: 171
        break;
    case 5:
        if (write(1, "a", 1) < 0) abort(); // FINDING: 171
        break;
    case 6:
        if (!opendir("x")) abort(); // FINDING: 171
        break;
    case 7:
        do count = read(0, text, 3);
        while (count < 0 && errno == EINTR);
        if (count >= 0) text[count] = 0;
        break;
    case 8:
        errno = 0;
        if (open("x", O_RDONLY) < 0 && errno == 0) abort();
        break;
    case 9:
        errno = EINVAL;
        elsewhere();
        if (errno == 0) abort();
        break;
    }
}
