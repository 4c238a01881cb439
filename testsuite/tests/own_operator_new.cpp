// A program's own `operator new` may take its blocks from `malloc`, and leave the sized `delete` to the library.
// RUN: --entry start
#include <stdlib.h>

void *operator new(size_t size) { return malloc(size); }
void operator delete(void *block) noexcept { free(block); }

void start() {
    delete new int;
    ::operator delete(::operator new(8));
}
