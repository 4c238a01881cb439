/* The calls that the compiler makes for atomics that are too large or too loosely aligned for one instruction. */
#include <string.h>

__extension__ typedef unsigned __int128 wide;

void MODEL(__atomic_load)(size_t size, const void *atomic, void *to) { memmove(to, atomic, size); }
void MODEL(__atomic_store)(size_t size, void *atomic, const void *from) { memmove(atomic, from, size); }

void MODEL(__atomic_exchange)(size_t size, void *atomic, const void *from, void *to) {
    char old[size];
    memmove(old, atomic, size);
    memmove(atomic, from, size);
    memmove(to, old, size);
}

_Bool MODEL(__atomic_compare_exchange)(size_t size, void *atomic, void *expected, const void *desired) {
    if (memcmp(atomic, expected, size)) return memmove(expected, atomic, size), 0;
    return memmove(atomic, desired, size), 1;
}

_Bool MODEL(__atomic_is_lock_free)(size_t size) { return size <= 8; }

wide MODEL(__atomic_load_16)(const wide *atomic) { return *atomic; }
void MODEL(__atomic_store_16)(wide *atomic, wide value) { *atomic = value; }

wide MODEL(__atomic_exchange_16)(wide *atomic, wide value) {
    wide old = *atomic;
    *atomic = value;
    return old;
}

_Bool MODEL(__atomic_compare_exchange_16)(wide *atomic, wide *expected, wide desired) {
    return MODEL(__atomic_compare_exchange)(16, atomic, expected, &desired);
}

wide MODEL(__atomic_fetch_add_16)(wide *atomic, wide value) { return MODEL(__atomic_exchange_16)(atomic, *atomic + value); }
wide MODEL(__atomic_fetch_sub_16)(wide *atomic, wide value) { return MODEL(__atomic_exchange_16)(atomic, *atomic - value); }
