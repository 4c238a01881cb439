// With KO_RESIGN_PTRARGS a stub may change all that its arguments point to, unless it only prints.
// METADATA: start.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: KO_RESIGN_PTRARGS
#include <stdio.h>
#include <stdlib.h>

void update(int *from);

void start(void) {
    int values[3] = {1, 2, 3};
    char text[] = "hi";
    update(&values[1]);
    puts(text);
    if (values[0] != 1 || text[0] != 'h') exit(199);
    if (values[1] == 20 && values[2] == 30) exit(200);
}
