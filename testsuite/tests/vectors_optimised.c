// The same as vectors.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
// CFLAGS: -O2
#include "vectors.c"
