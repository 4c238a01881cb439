// planted_literal_write.c, corrected.
// RUN: --entry start
int start(int upper) {
    char name[] = "name";
    if (upper == 77)
        name[0] = 'N';
    return name[0];
}
