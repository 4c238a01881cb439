/* Has libstdc++'s `std::string` instantiated in the code that uses it, so that it is instrumented.
   The library's assertions tell a container's size from its capacity, which no check of memory can. */
#ifndef _GLIBCXX_ASSERTIONS
#define _GLIBCXX_ASSERTIONS 1
#endif
/* With these a vector also tells its size for accesses through iterators and pointers. */
#ifndef _GLIBCXX_SANITIZE_VECTOR
#define _GLIBCXX_SANITIZE_VECTOR 1
#endif
#define _GLIBCXX_SANITIZE_STD_ALLOCATOR 1
#if __has_include_next(<bits/c++config.h>)
#include_next <bits/c++config.h>
#endif

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1

/* The runtime decides what a failed assertion means, and the library gets no branch for it. */
#if defined __cplusplus && defined __glibcxx_assert
extern "C" void __library_assertion(int holds, const char *condition) __attribute__((nothrow));
#undef __glibcxx_assert
#define __glibcxx_assert(condition) \
    do { if (!__builtin_is_constant_evaluated()) ::__library_assertion(bool(condition), #condition); } while (false)
#endif
