/* What library models are written with. They are instrumented like the user's code, so their
   accesses are checked and input stays symbolic through them. The build puts this text in front of
   each model file, and lists the functions that it defines with MODEL. */
#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

/* The name of the model of the library function `name`. */
#define MODEL(name) __ucsan_model_##name

/* Writes fresh input. */
void __model_fill_input(void *memory, size_t size);
uint64_t __model_fresh_input(void);
/* `condition ? a : b`, without a branch. */
uint64_t __model_select(uint64_t condition, uint64_t a, uint64_t b);
/* The value as a constant. Other runs try other values. */
uint64_t __model_pin(uint64_t value);
/* Records that precision was lost here. */
void __model_imprecise(void);
