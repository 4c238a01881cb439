// Interns names in a hash trie, as a symbol table does: multiplications, and a heap that changes shape.
// INPUT: 8 bytes   PATHS: 1596
#include <stdint.h>
#include <stdlib.h>

enum { NAMES = 4, LENGTH = 2, LEVELS = 2 };
struct node { struct node *child[2]; const uint8_t *name; struct node *next; };

static uint32_t hash_of(const uint8_t *name) {
    uint32_t hash = 2166136261u;
    for (int i = 0; i < LENGTH; i++) hash = (hash ^ name[i]) * 16777619u;
    return hash ^ hash >> 15;
}

static int same(const uint8_t *a, const uint8_t *b) {
    for (int i = 0; i < LENGTH; i++)
        if (a[i] != b[i]) return 0;
    return 1;
}

static int intern(struct node *node, const uint8_t *name) {
    uint32_t hash = hash_of(name);
    for (int level = 0; level < LEVELS; level++) {
        struct node **slot = &node->child[0];
        if (hash >> level & 1) slot = &node->child[1];
        if (!*slot) *slot = calloc(1, sizeof **slot);
        node = *slot;
    }
    for (; node->next; node = node->next)
        if (same(node->next->name, name)) return 0;
    node->next = calloc(1, sizeof *node);
    node->next->name = name;
    return 1;
}

static void release(struct node *node) {
    if (!node) return;
    release(node->child[0]);
    release(node->child[1]);
    release(node->next);
    free(node);
}

int run(const uint8_t *input) {
    struct node *root = calloc(1, sizeof *root);
    int distinct = 0;
    for (int i = 0; i < NAMES; i++) distinct += intern(root, input + i * LENGTH);
    release(root);
    return distinct;
}
