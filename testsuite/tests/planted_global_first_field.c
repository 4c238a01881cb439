// An overflow out of the first field of a global, which the compiler folds into the global.
// RUN: --entry start
static struct { char tag[4]; int count; } state;

void start(unsigned index) {
    if (index < 6) state.tag[index] = 1; // FINDING: 152
}
