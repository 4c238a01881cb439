// planted_aligned_delete.cpp, corrected.
// RUN: --entry start
#include <new>

void start() {
    void *block = operator new(64, std::align_val_t(64));
    operator delete(block, std::align_val_t(64));
}
