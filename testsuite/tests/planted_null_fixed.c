// planted_null.c, corrected.
// RUN: --entry start
struct node { int value, flags; };

int start(const struct node *node, int strict) {
    if (!node) return -1;
    return node->value + strict;
}
