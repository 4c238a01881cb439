// The same as switch_cases.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204
// ABSENT: 199
// CFLAGS: -O2
#include "switch_cases.c"
