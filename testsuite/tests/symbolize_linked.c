// A pointer from one registered object to another stays what it is.
// METADATA: start.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

void __ucsan_symbolize_input(void *memory, size_t size, int id);
struct node { int value; struct node *next; };

void start(void) {
    struct node second = {2, NULL}, first = {1, &second};
    __ucsan_symbolize_input(&first, sizeof first, 1);
    __ucsan_symbolize_input(&second, sizeof second, 2);
    if (first.next->value != second.value) exit(199);
    if (first.value == 10 && first.next->value == 20) exit(200);
}
