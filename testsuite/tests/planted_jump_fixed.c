// planted_jump.c, corrected.
// RUN: --entry start
static const char first[64] = {1}, second[64] = {2};

int start(long index) {
    if (index < 0 || index >= 64) return second[0];
    return first[index];
}
