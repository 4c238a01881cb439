// What native code overwrites loses its old expression, and a pointer its old bounds.
// METADATA: native_overwrites.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

void swab(const void *from, void *to, long size);
void insque(void *element, void *previous);
struct link { struct link *next, *previous; };

void start(int x) {
    int value = x;
    swab("\1\2\3\4", &value, 4);
    if (value != 0x03040102) exit(199);

    struct link *tiny = malloc(1), *second = calloc(1, sizeof *second);
    struct link head = {NULL, NULL};
    second->previous = tiny;
    insque(second, &head);
    if (second->previous->next != second) exit(199);
    // This is out of reach if the first comparison was taken to bind x.
    if (x == 5) exit(200);
}
