// `putenv` keeps the text that it is given.
// RUN: --entry start
#include <stdlib.h>

static void choose(void) {
    char setting[] = "MODE=quiet";
    putenv(setting);
}

int start(void) {
    choose();
    return getenv("MODE") != NULL; // FINDING: 151
}
