// After a lazy object has grown downwards, solutions still land on the right bytes.
// METADATA: start.yaml
// FLAG: 200
// ABSENT: 199
// ENV: run_defaults
#include <stddef.h>
#include <stdlib.h>

#define container_of(pointer, type, field) ((type *)((char *)(pointer) - offsetof(type, field)))

struct link { int mark; };
struct item { long key; char name[40]; struct link link; int after; };
struct shelf { int *label; char gap[200]; struct item item; };

void start(volatile struct link *link) {
    if (link->mark != 11) return;
    struct item *item = container_of(link, struct item, link);
    if (item->key != 22) return;
    struct shelf *shelf = container_of(item, struct shelf, item);
    if (*shelf->label != 33 || item->after != 44) return;
    if (link->mark != 11) exit(199);
    exit(200);
}
