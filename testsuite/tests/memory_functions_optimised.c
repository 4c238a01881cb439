// The same as memory_functions.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200 201 202
// ENV: run_defaults
// CFLAGS: -O2
#include "memory_functions.c"
