// Values and structs stay symbolic through `...`, in registers and on the stack.
// METADATA: variadic_structs.yaml
// FLAG: 200
// ENV: run_defaults
#include <stdarg.h>
#include <stdlib.h>

struct pair { int a, b; };
struct triple { long a, b, c; };

__attribute__((noinline)) long last_of(int count, ...) {
    va_list list;
    va_start(list, count);
    struct pair pair = va_arg(list, struct pair);
    struct triple triple = va_arg(list, struct triple);
    long last = 0;
    while (count--) last = va_arg(list, long);
    va_end(list);
    return pair.b == 5 && triple.c == 6 ? last : 0;
}

void start(int a, long b, long c) {
    if (last_of(6, (struct pair){1, a}, (struct triple){2, 3, b}, 0L, 0L, 0L, 0L, 0L, c) == 7) exit(200);
}
