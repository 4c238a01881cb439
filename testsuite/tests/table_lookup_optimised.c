// The same as table_lookup.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200 201
// ABSENT: 199
// ENV: run_defaults
// CFLAGS: -O2
#include "table_lookup.c"
