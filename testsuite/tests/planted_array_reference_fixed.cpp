// planted_array_reference.cpp, corrected.
// RUN: --entry start
int start(const int (&values)[4], unsigned i) {
    return i >= 4 ? 0 : values[i];
}
