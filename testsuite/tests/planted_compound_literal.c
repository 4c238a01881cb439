// A compound literal that is used after its block.
// RUN: --entry start
struct options { int level; };

int start(int use_default) {
    struct options own = {1}, *chosen = &own;
    if (use_default) {
        chosen = &(struct options){3};
    }
    return chosen->level; // FINDING: 151
}
