// planted_lent_variable.c, corrected.
// RUN: --entry start --concrete-globals
#include <stdlib.h>

static void choose(void) {
    static char setting[] = "MODE=quiet";
    putenv(setting);
}

int start(void) {
    choose();
    return getenv("MODE") != NULL;
}
