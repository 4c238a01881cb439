// A cursor and its end lie in one object, and their distance is input.
// METADATA: start.yaml
// FLAG: 200 201
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

void start(const unsigned char *cursor, const unsigned char *end) {
    if (end - cursor == 2 && end[-1] == 9) exit(cursor[1] == 9 ? 200 : 199);
    if (end - cursor > 6) return;
    int sum = 0, count = 0;
    while (cursor < end) sum += *cursor++, count++;
    if (count == 4 && sum == 1000) exit(201);
}
