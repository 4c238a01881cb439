// The same as memory_functions.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200 201 202
// ENV: trace_bounds
// CFLAGS: -O2
#include "memory_functions.c"
