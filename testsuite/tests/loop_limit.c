// A search for a sentinel in zeros hits the loop limit. A loop that input cannot end does not count.
// This tests UCSan's limit of ten iterations, which does not grow.
// METADATA: start.yaml
// FLAG: 123,1 200,1
// ABSENT: 199
#include <stdlib.h>

void start(const int *values) {
    int sum = 0, i = 0;
    for (int step = 0; step < 1000; step++) sum += step;
    while (values[i] != -1) i++;
    if (i > 10) exit(199);
    if (i == 10 && sum == 499500) exit(200);
}
