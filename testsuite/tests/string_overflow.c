// The solver lengthens a string until the copy overflows.
// METADATA: start.yaml
// FLAG: 152,1
// ENV: run_defaults
#include <string.h>

void start(const char *name) {
    char safe[20], copy[20];
    strncpy(safe, name, sizeof safe);
    strcpy(copy, name);
}
