/* The red-black tree under libstdc++'s `map` and `set`. The header is red, its parent is the root,
   and its children are the first and the last node. */
#include <stdlib.h>

enum { RED, BLACK };
enum { LEFT, RIGHT };
/* How far a walk follows pointers that are input. */
enum { DEPTH = 3 };

struct node {
    int colour;
    struct node *parent, *child[2];
};

static int is_red(const struct node *node) { return node && node->colour == RED; }
static int side_of(const struct node *node) { return node == node->parent->child[RIGHT]; }

static struct node *furthest(struct node *node, int side) {
    for (int i = 0; GOES_ON(node->child[side], i, DEPTH); i++) node = node->child[side];
    return node;
}

static struct node *neighbour(struct node *node, int side) {
    if (node->child[side]) return furthest(node->child[side], !side);
    struct node *above = node->parent;
    for (int i = 0; GOES_ON(node == above->child[side], i, DEPTH); i++) node = above, above = above->parent;
    /* Climbing from the last node may pass through the header and on to the root. */
    return side == RIGHT && node->child[side] == above ? node : above;
}

struct node *MODEL(_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base)(struct node *node) { return neighbour(node, RIGHT); }

struct node *MODEL(_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base)(struct node *node) {
    return node->colour == RED && node->parent->parent == node ? node->child[RIGHT] : neighbour(node, LEFT);
}

static void replace(struct node *header, const struct node *old, struct node *new) {
    if (old == header->parent) header->parent = new;
    else if (side_of(old)) old->parent->child[RIGHT] = new;
    else old->parent->child[LEFT] = new;
    if (new) new->parent = old->parent;
}

/* Moves `node` down to that side. */
static void rotate(struct node *header, struct node *node, int side) {
    struct node *risen = node->child[!side];
    if ((node->child[!side] = risen->child[side])) node->child[!side]->parent = node;
    replace(header, node, risen);
    risen->child[side] = node;
    node->parent = risen;
}

void MODEL(_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_)(_Bool left, struct node *node,
                                                                              struct node *parent, struct node *header) {
    int side = __model_concretise(!left);
    *node = (struct node){RED, parent, {NULL, NULL}};
    if (parent == header) {
        header->parent = header->child[LEFT] = header->child[RIGHT] = node;
    } else {
        parent->child[side] = node;
        if (parent == header->child[side]) header->child[side] = node;
    }
    for (int i = 0; GOES_ON(node != header->parent && is_red(node->parent), i, DEPTH); i++) {
        parent = node->parent;
        side = __model_concretise(side_of(parent));
        struct node *top = parent->parent, *uncle = top->child[!side];
        top->colour = RED;
        if (is_red(uncle)) {
            parent->colour = uncle->colour = BLACK;
            node = top;
            continue;
        }
        if (side_of(node) != side) rotate(header, parent, side), parent = node;
        parent->colour = BLACK;
        rotate(header, top, !side);
        break;
    }
    header->parent->colour = BLACK;
}

/* Makes up for a black node that has gone from above `node`, which may be null. */
static void blacken(struct node *header, struct node *node, struct node *parent) {
    for (int i = 0; GOES_ON(node != header->parent && !is_red(node), i, DEPTH); i++) {
        int side = __model_concretise(node != parent->child[LEFT]);
        if (is_red(parent->child[!side])) {
            parent->child[!side]->colour = BLACK;
            parent->colour = RED;
            rotate(header, parent, side);
        }
        struct node *sibling = parent->child[!side];
        if (!is_red(sibling->child[LEFT]) && !is_red(sibling->child[RIGHT])) {
            sibling->colour = RED;
            node = parent, parent = parent->parent;
            continue;
        }
        if (!is_red(sibling->child[!side])) {
            rotate(header, sibling, !side);
            sibling = parent->child[!side];
        }
        sibling->colour = parent->colour;
        parent->colour = sibling->child[!side]->colour = BLACK;
        rotate(header, parent, side);
        return;
    }
    if (node) node->colour = BLACK;
}

struct node *MODEL(_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_)(struct node *node, struct node *header) {
    struct node *moved = node->child[LEFT] && node->child[RIGHT] ? furthest(node->child[RIGHT], LEFT) : node;
    struct node *orphan = moved->child[LEFT] ? moved->child[LEFT] : moved->child[RIGHT], *parent = moved->parent;
    int colour = moved->colour;
    for (int side = LEFT; side <= RIGHT; side++)
        if (header->child[side] == node) header->child[side] = orphan ? furthest(orphan, side) : parent;
    replace(header, moved, orphan);
    if (moved != node) {
        if (parent == node) parent = moved;
        replace(header, node, moved);
        moved->colour = node->colour;
        for (int side = LEFT; side <= RIGHT; side++)
            if ((moved->child[side] = node->child[side])) moved->child[side]->parent = moved;
    }
    if (colour == BLACK) blacken(header, orphan, parent);
    return node;
}

/* The pass calls this before an iterator is dereferenced. The end is the header: the one red node
   that has no parent or is its parent's parent. A tree that is input may be invalid, and is let pass. */
void MODEL(__assert_not_at_end)(struct node *const *iterator) {
    const struct node *node = *iterator;
    /* A node that is input has a pointer of its own. Only the header lies within its container. */
    if (__model_is_member(node)) abort();
    if (__model_is_input((uintptr_t)node) || __model_is_input(node->colour) || node->colour != RED) return;
    if (__model_is_input((uintptr_t)node->parent)) return;
    if (!node->parent || node->parent->parent == node) abort();
}
