// The same as legal_edges.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200
// ENV: run_defaults
// CFLAGS: -O2
#include "legal_edges.c"
