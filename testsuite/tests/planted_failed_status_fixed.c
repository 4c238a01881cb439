// planted_failed_status.c, corrected.
// RUN: --entry start
#include <sys/stat.h>

int start(void) {
    struct stat status;
    if (stat("settings", &status)) return 0;
    if (status.st_size > 100) return 1;
    return 0;
}
