/* The functions that a harness for `cargo ucsan` may call. Each `id` is for the harness's own use. */
#ifndef UCSAN_H
#define UCSAN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes existing memory input, starting from its contents. Pointers in it stay as they are. */
void __ucsan_symbolize_input(void *memory, size_t size, int id);

/* Explores only inputs for which the condition holds. A run in which it does not ends with 122. */
void assume_cond(uint8_t condition, uint64_t id);
/* Reports an input for which the condition does not hold, as 171. */
void assert_cond(uint8_t condition, uint64_t id);

/* These give the memory behind a pointer a state. Use the pointer that they return. */
void *assume_allocated(void *pointer, size_t size, uint64_t id);
void assume_init(void *pointer, size_t size, uint64_t id);
void *assume_freed(void *pointer, uint64_t id);

/* These check that state, whichever checkers are on. */
void assert_allocated(void *pointer, size_t size, uint64_t id);
void assert_init(void *pointer, size_t size, uint64_t id);
void assert_freed(void *pointer, uint64_t id);

#ifdef __cplusplus
}
#endif

#endif
