// planted_dangling_result.c, corrected.
// RUN: --entry start
const char *start(int id) {
    static char name[2];
    const char *result = name;
    name[0] = id, name[1] = 0;
    return result;
}
