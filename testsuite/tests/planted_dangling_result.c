// A result that points into a local.
// RUN: --entry start
const char *start(int id) {
    char name[2];
    const char *result = name;
    name[0] = id, name[1] = 0;
    return result; // FINDING: 163
}
