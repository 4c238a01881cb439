// The same as long_jump.c, after the optimiser has rewritten it.
// METADATA: long_jump.yaml
// FLAG: 200 201 202
// ABSENT: 199
// ENV: trace_bounds
// CFLAGS: -O2
#include "long_jump.c"
