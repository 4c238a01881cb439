// The same as stub_outputs.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200
// ABSENT: 199
// ENV: run_defaults
// CFLAGS: -O2
#include "stub_outputs.c"
