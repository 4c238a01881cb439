// planted_compound_literal.c, corrected.
// RUN: --entry start
struct options { int level; };

int start(int use_default) {
    struct options own = {1}, *chosen = &own;
    if (use_default) {
        own = (struct options){3};
    }
    return chosen->level;
}
