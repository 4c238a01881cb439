// The same as stub_struct_result.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200 201
// ENV: run_defaults
// CFLAGS: -O2
#include "stub_struct_result.c"
