/* Has libc++'s `std::string` instantiated in the code that uses it, so that it is instrumented. */
#define _LIBCPP_STRING_V1_EXTERN_TEMPLATE_LIST(declare, character)
#define _LIBCPP_STRING_UNSTABLE_EXTERN_TEMPLATE_LIST(declare, character)
