// Too little room for the name of a signal.
// RUN: --entry start
#include <string.h>

int start(int number) {
    char name[16];
    strcpy(name, strsignal(number)); // FINDING: 152
    return name[0];
}
