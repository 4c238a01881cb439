/* Runs a scan's programs of calls without the checkers, as if they were the inputs of a harness.
   It knows only which blocks are freed, so a program that relies on more may crash, and count for nothing. */
#define UCSAN_FAST
#include "../../../runtime/models/model.h"
#include "../../../runtime/models/program.c"

int ucsan_run_program(const uint8_t *data, size_t size);

static const void *freed[1 << 16];
static size_t freed_count;

/* A block stays allocated, so that its address means nothing else later. */
void __wrap_free(void *block) {
    if (block && freed_count < sizeof freed / sizeof *freed) freed[freed_count++] = block;
}

void *__real_malloc(size_t size);

/* The fast tier ends a run here too. */
void *__wrap_malloc(size_t size) {
    if (size > 64 << 20) exit(0);
    return __real_malloc(size);
}

uint64_t __model_status(const void *pointer) {
    for (size_t i = 0; i < freed_count; i++)
        if (freed[i] == pointer) return DEAD;
    return ON_HEAP;
}

uint64_t __model_relation(UNUSED const void *holder, UNUSED const void *other) { return APART; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return ucsan_run_program(data, size); }
