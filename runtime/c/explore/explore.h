/* What the C part of the runtime for exploration shares with its Rust part. */
#ifndef UCSAN_EXPLORE_H
#define UCSAN_EXPLORE_H

#include <stdbool.h>
#include <stdint.h>

#include "abi.h"

enum next { WAIT, RUN, EXIT };

/* Whether explored code has the processor. */
extern volatile bool __ucsan_running;

void __ucsan_start(void);
enum next __ucsan_run(void);
void __ucsan_skip(void);
void __ucsan_count_fork(void);
const void *__ucsan_filter(uint16_t *length);
void __ucsan_tick(bool is_blocked);
_Noreturn void __ucsan_signal(bool is_access, uint64_t address, uint64_t stack_pointer);
_Noreturn void __ucsan_native_end(int status);
_Noreturn void __ucsan_unwound(void);
void *__ucsan_native_allocate(uint64_t size, uint64_t alignment);
void __ucsan_native_free(void *block, void *to, uint64_t size);
int64_t __ucsan_native_size(void *block);

#endif
