/* Has libstdc++'s `std::string` instantiated in the code that uses it, so that it is instrumented. */
#if __has_include_next(<bits/c++config.h>)
#include_next <bits/c++config.h>
#endif

#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
