// A local that is used after its block has ended.
// RUN: --entry start
int start(int key) {
    int outer = 1, *chosen = &outer;
    if (key % 1000 == 417) {
        int inner = 2;
        chosen = &inner;
    }
    return *chosen; // FINDING: 151
}
