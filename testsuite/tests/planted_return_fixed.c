// planted_return.c, corrected.
// RUN: --entry start
static int *pick(int *fallback, int own) {
    static int local = 5;
    return own == 9 ? &local : fallback;
}

int start(int own) {
    int fallback = 1;
    return *pick(&fallback, own);
}
