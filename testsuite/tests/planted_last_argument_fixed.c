// planted_last_argument.c, corrected.
// RUN: --entry start
#include <string.h>

int start(int argc, char **argv) {
    if (argc > 3) return argv[0][0];
    for (int i = 1; i + 1 < argc; i++)
        if (!strcmp(argv[i], "-o")) return argv[i + 1][0];
    return argv[argc] != NULL;
}
