// The same as inline_asm.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201
// CFLAGS: -O2
#include "inline_asm.c"
