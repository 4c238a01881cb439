// The value of an option is read although the option is the last word.
// RUN: --entry start
#include <string.h>

int start(int argc, char **argv) {
    if (argc > 3) return argv[0][0];
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "-o")) return argv[i + 1][0]; // FINDING: 153
    return argv[argc] != NULL;
}
