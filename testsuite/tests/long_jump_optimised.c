// The same as long_jump.c, after the optimiser has rewritten it.
// METADATA: long_jump.yaml
// FLAG: 200 201 202
// ABSENT: 199
// ENV: run_defaults
// CFLAGS: -O2
#include "long_jump.c"
