// The same as struct_by_value.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
// CFLAGS: -O2
#include "struct_by_value.c"
