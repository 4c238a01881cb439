// The same as variadic_structs.c, after the optimiser has rewritten it.
// METADATA: variadic_structs.yaml
// FLAG: 200
// ENV: run_defaults
// CFLAGS: -O2
#include "variadic_structs.c"
