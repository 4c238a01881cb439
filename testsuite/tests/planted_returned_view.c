// A struct that is returned in registers points to a local.
// RUN: --entry start
struct view {
    const char *text;
    long length;
};

struct view start(void) {
    char name[8] = "none";
    return (struct view){name, 4}; // FINDING: 163
}
