// An access below an input pointer, where that has been ruled out.
// RUN: --entry start --checkers all,no_upcast
struct header { int size; };

int start(const struct header *header) {
    return header[-1].size; // FINDING: 161
}
