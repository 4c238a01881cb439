// Goals that need certain trip counts are reached, also in nested loops and in callees.
// This needs UCSan's limit of ten iterations, without which the search would not end.
// METADATA: loop_trips.yaml
// FLAG: 200,1 201,1
#include <stdlib.h>

int count_up(unsigned limit) {
    int total = 0;
    for (unsigned i = 0; i < limit; i++) total += 3;
    return total;
}

void start(unsigned rows, unsigned columns, unsigned limit, int nested) {
    if (!nested) {
        if (count_up(limit) == 27) exit(200);
        return;
    }
    int cells = 0;
    for (unsigned row = 0; row < rows; row++)
        for (unsigned column = 0; column < columns; column++) cells++;
    if (cells == 35) exit(201);
}
