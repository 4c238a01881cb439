// A pointer that is used after the path found it null.
// RUN: --entry start
struct node { int value, flags; };

int start(const struct node *node, int strict) {
    if (!node && strict) return -1;
    return node->value + strict; // FINDING: 153
}
