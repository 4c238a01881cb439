// A local that is used after its function has returned.
// RUN: --entry start
static int *pick(int *fallback, int own) {
    int local = 5;
    return own == 9 ? &local : fallback;
}

int start(int own) {
    int fallback = 1;
    return *pick(&fallback, own); // FINDING: 151
}
