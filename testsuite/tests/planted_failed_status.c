// The result of a failed `stat` is used.
// RUN: --entry start
#include <sys/stat.h>

int start(void) {
    struct stat status;
    stat("settings", &status);
    if (status.st_size > 100) return 1; // FINDING: 150
    return 0;
}
