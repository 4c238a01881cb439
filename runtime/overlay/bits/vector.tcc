/* libstdc++ 14 says nothing of a vector's size after it has moved the elements to grow, so all of the new
   capacity would count as in use. Each function that does so starts with `_M_check_len`, in a statement of
   its own, and gets the guard there that other releases have. */
#if _GLIBCXX_RELEASE == 14 && __cplusplus >= 201103L
/* For `vector<bool>`, which has no such notes. */
struct __ucsan_no_guard {
    template <class _Impl> constexpr explicit __ucsan_no_guard(_Impl &) {}
};
template <class _Impl> typename _Impl::template _Asan<>::_Reinit __ucsan_guard_of(_Impl &, int);
template <class _Impl> __ucsan_no_guard __ucsan_guard_of(_Impl &, ...);

#define _M_check_len(count, name) \
    _M_check_len(count, name); \
    const decltype(::__ucsan_guard_of(this->_M_impl, 0)) __ucsan_guard(this->_M_impl)
#endif

#include_next <bits/vector.tcc>
#undef _M_check_len
