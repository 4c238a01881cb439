// planted_scope.c, corrected.
// RUN: --entry start
int start(int key) {
    int outer = 1, *chosen = &outer, inner = 2;
    if (key % 1000 == 417) {
        chosen = &inner;
    }
    return *chosen;
}
