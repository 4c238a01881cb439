// A block from the aligned `new` goes to the plain `delete`.
// RUN: --entry start
#include <new>

void start() {
    void *block = operator new(64, std::align_val_t(64));
    operator delete(block); // FINDING: 160
}
