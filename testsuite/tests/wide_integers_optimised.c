// The same as wide_integers.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
// ABSENT: 199
// CFLAGS: -O2
#include "wide_integers.c"
