/* The calls that clang makes for OpenMP, for a team of one thread. Other teams are not explored. */
#include <stdarg.h>

enum { MOST_SHARED = 16 };

/* `body` takes the numbers of its thread, and a pointer or word for each variable that it shares. */
void MODEL(__kmpc_fork_call)(UNUSED void *place, int count, void (*body)(int *, int *, ...), ...) {
    if (count > MOST_SHARED) __model_give_up();
    __model_imprecise();
    void *a[MOST_SHARED] = {0};
    va_list shared;
    va_start(shared, body);
    for (int i = 0; i < count; i++) a[i] = va_arg(shared, void *);
    va_end(shared);
    int thread = 0;
    body(&thread, &thread, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15]);
}

/* The thread keeps the bounds of the whole loop, and its next chunk lies past them. */
#define WHOLE_LOOP(type)                                                                                     \
    (UNUSED void *place, UNUSED int thread, UNUSED int schedule, int *is_last, type *lower, type *upper, type *stride) { \
        *is_last = 1;                                                                                        \
        *stride = *upper - *lower + 1;                                                                       \
    }
void MODEL(__kmpc_for_static_init_4) WHOLE_LOOP(uint32_t)
void MODEL(__kmpc_for_static_init_4u) WHOLE_LOOP(uint32_t)
void MODEL(__kmpc_for_static_init_8) WHOLE_LOOP(uint64_t)
void MODEL(__kmpc_for_static_init_8u) WHOLE_LOOP(uint64_t)

/* A loop with a dynamic schedule is handed out as one chunk. */
static uint64_t first, last;
static int is_waiting;

#define START_LOOP(type)                                                                                     \
    (UNUSED void *place, UNUSED int thread, UNUSED int schedule, type lower, type upper) {                   \
        first = lower, last = upper, is_waiting = 1;                                                         \
    }
#define NEXT_CHUNK(type)                                                                                     \
    (UNUSED void *place, UNUSED int thread, int *is_last, type *lower, type *upper, type *stride) {          \
        if (!is_waiting) return 0;                                                                           \
        *lower = first, *upper = last, *stride = 1, is_waiting = 0;                                          \
        return *is_last = 1;                                                                                 \
    }
void MODEL(__kmpc_dispatch_init_4) START_LOOP(uint32_t)
void MODEL(__kmpc_dispatch_init_4u) START_LOOP(uint32_t)
void MODEL(__kmpc_dispatch_init_8) START_LOOP(uint64_t)
void MODEL(__kmpc_dispatch_init_8u) START_LOOP(uint64_t)
int MODEL(__kmpc_dispatch_next_4) NEXT_CHUNK(uint32_t)
int MODEL(__kmpc_dispatch_next_4u) NEXT_CHUNK(uint32_t)
int MODEL(__kmpc_dispatch_next_8) NEXT_CHUNK(uint64_t)
int MODEL(__kmpc_dispatch_next_8u) NEXT_CHUNK(uint64_t)

/* The thread is the one that runs each `single` and `master`, and that combines each reduction. */
int MODEL(__kmpc_single)(void) { return 1; }
int MODEL(__kmpc_master)(void) { return 1; }
int MODEL(__kmpc_reduce)(void) { return 1; }
int MODEL(__kmpc_reduce_nowait)(void) { return 1; }
int MODEL(omp_get_num_threads)(void) { return 1; }
int MODEL(omp_get_max_threads)(void) { return __model_imprecise(), 1; }
