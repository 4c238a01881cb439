// The same as provenance.c, after the optimiser has rewritten it.
// METADATA: provenance.yaml
// FLAG: 152,4
// ENV: run_defaults
// CFLAGS: -O2
#include "provenance.c"
