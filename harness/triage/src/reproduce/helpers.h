#define repro_new(size) __builtin_calloc(1, size)

/* Assigns, even through a pointer to const. */
#define repro_set(place, value) \
    __builtin_memcpy((void *)&(place), (const void *)&(__typeof__(place)){value}, sizeof(place))

#define repro_copy(place, bytes) __builtin_memcpy((void *)(place), bytes, sizeof(bytes) - 1)

static void repro_point(const void *place, const void *target) {
    __builtin_memcpy((void *)place, &target, sizeof target);
}

/* A node of libstdc++'s with `links` words, and then a copy of an element. */
static void **repro_node(long links, const void *elements, long index, long size) {
    void **node = (void **)repro_new((links + (size + 7) / 8) * 8);
    __builtin_memcpy(node + links, (const char *)elements + index * size, size);
    return node;
}

/* Makes a std::list of the array that its first word points to. */
static void repro_list(const void *place, long count, long size) {
    void **head = (void **)place, **last = head, *elements = head[0];
    for (long i = 0; i <= count; i++) {
        void **node = i < count ? repro_node(2, elements, i, size) : head;
        last[0] = node, node[1] = last, last = node;
    }
}

/* Makes a std::map or std::set of up to three elements. A node has a colour, a parent and two children. */
static void repro_tree(const void *place, long count, long size) {
    void **header = (void **)place, **nodes[3] = {header, header, header};
    for (long i = 0; i < count; i++) nodes[i] = repro_node(4, header[1], i, size);
    header[1] = 0, header[2] = nodes[0], header[3] = nodes[count ? count - 1 : 0];
    if (!count) return;
    void **root = nodes[(count - 1) / 2];
    header[1] = root, root[0] = (void *)1, root[1] = header;
    if (count > 1) root[3] = nodes[count - 1], nodes[count - 1][1] = root;
    if (count > 2) root[2] = nodes[0], nodes[0][1] = root;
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
