// The same as variable_array.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 152,1 200
// ENV: run_defaults
// CFLAGS: -O2
#include "variable_array.c"
