/* The questions of `models/program.c`, which instrumented code asks with the provenances in its slots. */
#include "server.h"

uint64_t __ucsan_status(const void *, provenance_t);
uint64_t __ucsan_relation(provenance_t holder, provenance_t other);

uint64_t __model_status(const void *pointer) {
    ENTER(__model_status);
    return __ucsan_status(pointer, call.arguments[0]);
}

uint64_t __model_relation(const void *holder, const void *other) {
    (void)holder, (void)other;
    ENTER(__model_relation);
    return __ucsan_relation(call.arguments[0], call.arguments[1]);
}
