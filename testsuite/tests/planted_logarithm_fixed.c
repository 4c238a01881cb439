// planted_logarithm.c, corrected.
// RUN: --entry start
#include <math.h>

int start(unsigned size) {
    static const char units[] = {'B', 'K', 'M', 'G'};
    return size ? units[(int)(log10(size) / 3)] : 0;
}
