// The index comes from a function that runs natively.
// RUN: --entry start
#include <math.h>

int start(unsigned size) {
    static const char units[] = {'B', 'K', 'M'};
    return size ? units[(int)(log10(size) / 3)] : 0; // FINDING: 152
}
