// Nothing at all may be done to null, and a pointer may rest one past the end.
// METADATA: start.yaml
// FLAG: 200
// ENV: run_defaults
#include <stdlib.h>
#include <string.h>

void start(int x) {
    char *volatile none = NULL, text[4] = "abc", *volatile end = text + 4;
    volatile size_t zero = 0;
    memcpy(none, none, zero);
    memset(none, 0, zero);
    memmove(end, text, zero);
    if (memcmp(none, text, zero) != 0 || end[-1] != 0) return;
    char *volatile block = realloc(none, 3), *volatile empty = malloc(zero);
    block[2] = 1;
    free(block);
    if (empty && x == 1) exit(200);
    free(empty);
}
