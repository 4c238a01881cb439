// A pointer into a dead frame stays dead when another frame takes its place.
// METADATA: use_after_return.yaml
// FLAG: 151,1
// ENV: run_defaults

void escape(int **out) {
    int local = 1;
    *out = &local;
}

int other(int *stale, int use) {
    int local = 2, *own = &local;
    return use == 3 ? *stale : *own;
}

int start(int use) {
    int *stale;
    escape(&stale);
    return other(stale, use);
}
