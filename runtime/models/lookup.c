/* The binary trees of <search.h>. They are not balanced, which only `twalk` could tell. */
#include <stdlib.h>

typedef int comparison(const void *, const void *);

/* A program reads the key through the pointer to its node. */
struct node {
    void *key;
    struct node *child[2];
};

/* The link that leads to a key's node, or that would. `parent` gets the node that holds that link. */
static struct node **link_to(const void *key, struct node **link, comparison *compare, struct node **parent) {
    for (int order; *link && (order = compare(key, (*link)->key));) {
        *parent = *link;
        if (order < 0) link = &(*link)->child[0];
        else link = &(*link)->child[1];
    }
    return link;
}

void *MODEL(tfind)(const void *key, struct node **root, comparison *compare) {
    struct node *parent;
    return root ? *link_to(key, root, compare, &parent) : NULL;
}

void *MODEL(tsearch)(void *key, struct node **root, comparison *compare) {
    if (!root) return NULL;
    struct node *parent, **link = link_to(key, root, compare, &parent);
    if (!*link && (*link = calloc(1, sizeof **link))) (*link)->key = key;
    return *link;
}

void *MODEL(tdelete)(const void *key, struct node **root, comparison *compare) {
    if (!root) return NULL;
    struct node *parent = (struct node *)root, **link = link_to(key, root, compare, &parent), *node = *link;
    if (!node) return NULL;
    /* The smaller keys go below the least of the larger ones. */
    for (*link = node->child[1]; *link;) link = &(*link)->child[0];
    *link = node->child[0];
    free(node);
    return parent;
}

enum { PREORDER, POSTORDER, ENDORDER, LEAF };

static void walk(const struct node *node, void (*visit)(const void *, int, int), int depth) {
    if (!node) return;
    if (!node->child[0] && !node->child[1]) return visit(node, LEAF, depth);
    if (depth) __model_imprecise();
    visit(node, PREORDER, depth);
    walk(node->child[0], visit, depth + 1);
    visit(node, POSTORDER, depth);
    walk(node->child[1], visit, depth + 1);
    visit(node, ENDORDER, depth);
}

void MODEL(twalk)(const struct node *root, void (*visit)(const void *, int, int)) {
    if (visit) walk(root, visit, 0);
}

void MODEL(tdestroy)(struct node *node, void (*release)(void *)) {
    if (!node) return;
    MODEL(tdestroy)(node->child[0], release);
    MODEL(tdestroy)(node->child[1], release);
    release(node->key);
    free(node);
}
