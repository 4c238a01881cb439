// planted_returned_view.c, corrected.
// RUN: --entry start
struct view {
    const char *text;
    long length;
};

struct view start(void) {
    static char name[8] = "none";
    return (struct view){name, 4};
}
