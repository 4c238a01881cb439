// The same as legal_edges.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200
// ENV: trace_bounds checker_nullderef
// CFLAGS: -O2
#include "legal_edges.c"
