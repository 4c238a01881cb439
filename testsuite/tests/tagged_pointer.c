// The low bits of a pointer hold a flag, as in a red-black tree.
// METADATA: start.yaml
// FLAG: 200 201
// ABSENT: 199
// ENV: run_defaults
#include <stdint.h>
#include <stdlib.h>

struct node { uintptr_t parent_and_colour; int key; };

void start(struct node *node) {
    struct node *parent = (struct node *)(node->parent_and_colour & ~3ul);
    if (!parent || parent->key != 7) return;
    if (!(parent->parent_and_colour & 1)) return;
    if (node->parent_and_colour & 1) exit(parent->key == 7 ? 200 : 199);
    exit(201);
}
