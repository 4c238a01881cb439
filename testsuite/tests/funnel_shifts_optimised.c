// The same as funnel_shifts.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
// CFLAGS: -O2
#include "funnel_shifts.c"
