// planted_signal_name.c, corrected.
// RUN: --entry start
#include <string.h>

int start(int number) {
    char name[32];
    strcpy(name, strsignal(number));
    return name[0];
}
