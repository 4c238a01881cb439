// What strchr returns points into its argument's object, and has that object's bounds.
// METADATA: start.yaml
// FLAG: 152,1 200,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>
#include <string.h>

void start(char a, char b) {
    char text[4] = {'x', a, b, 0};
    char *found = strchr(text, '/');
    if (!found) return;
    if (found < text || found > text + 2) exit(199);
    if (found[2] == 0) exit(200);
}
