// planted_upcast.c, corrected.
// RUN: --entry start --checkers all,no_upcast
struct header { int size; };

int start(const struct header *header) {
    return header[1].size;
}
