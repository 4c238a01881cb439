#define repro_new(size) __builtin_calloc(1, size)

/* Assigns, even through a pointer to const. */
#define repro_set(place, value) \
    __builtin_memcpy((void *)&(place), (const void *)&(__typeof__(place)){value}, sizeof(place))

#define repro_copy(place, bytes) __builtin_memcpy((void *)(place), bytes, sizeof(bytes) - 1)

static void repro_point(const void *place, const void *target) {
    __builtin_memcpy((void *)place, &target, sizeof target);
}

#define repro_address(symbol) \
    ({ char *at; __asm__("leaq " symbol "(%%rip), %0" : "=r"(at)); at; })

/* A result of any type that comes back in registers. */
typedef struct { long integer; double real; } repro_result;

static repro_result repro_value(const char *bytes) {
    repro_result result;
    __builtin_memcpy(&result.integer, bytes, 8);
    __builtin_memcpy(&result.real, bytes, 8);
    return result;
}

static void repro_deliver(char *to, long room, const char *data, long size) {
    __builtin_memset(to, 0, room);
    __builtin_memcpy(to, data, size < room ? size : room);
}

typedef struct { long low, high; } repro_integers;

typedef struct { double low, high; } repro_reals;

#define repro_arguments char *a0, char *a1, char *a2, char *a3, char *a4, char *a5, char *a6, char *a7

#define repro_define(type, name, symbol) \
    type name(repro_arguments) __asm__(symbol); \
    type name(repro_arguments)

/* Does nothing and returns zero, unless something else defines the symbol. */
#define repro_stub(name, symbol) \
    repro_result name(void) __asm__(symbol); \
    __attribute__((weak)) repro_result name(void) { repro_result zero = {0, 0}; return zero; }

/* Makes a function that the source defines jump to another. */
static void repro_redirect(char *from, const void *to) {
    long page = (long)from & -4096L, call = 10 /* mprotect */;
    int distance = (int)((const char *)to - (from + 5));
    __asm__ volatile("syscall" : "+a"(call) : "D"(page), "S"((long)from + 5 - page), "d"(7L) : "rcx", "r11", "memory");
    from[0] = (char)0xe9;
    __builtin_memcpy(from + 1, &distance, 4);
}

void repro_exit(int) __asm__("exit");
#define repro_finish() repro_exit(0)
