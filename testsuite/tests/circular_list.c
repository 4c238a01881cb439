// A walk ends only if the list leads back to its head, so input pointers must share objects.
// METADATA: start.yaml
// FLAG: 200 201 203
// ABSENT: 199
// ENV: run_defaults
#include <stddef.h>
#include <stdlib.h>

struct link { struct link *next, *previous; };
struct item { int key; struct link link; };

void start(struct link *head) {
    int count = 0, sum = 0;
    for (struct link *at = head->next; at != head; at = at->next) {
        if (at->next->previous != at || count == 3) return;
        sum += ((struct item *)((char *)at - offsetof(struct item, link)))->key;
        count++;
    }
    if (count == 0 && head->next->next != head) exit(199);
    if (count == 0) exit(200);
    if (count == 1 && sum == 41) exit(201);
    if (count == 3 && sum == 1234 && head->previous->next == head) exit(203);
}
