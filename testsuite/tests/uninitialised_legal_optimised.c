// The same as uninitialised_legal.c, after the optimiser has rewritten it.
// METADATA: uninitialised_legal.yaml
// FLAG: 200
// ENV: run_defaults
// CFLAGS: -O2
#include "uninitialised_legal.c"
