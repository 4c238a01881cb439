// A write to a string literal.
// RUN: --entry start
int start(int upper) {
    char *name = "name";
    if (upper == 77)
        name[0] = 'N'; // FINDING: 180
    return name[0];
}
