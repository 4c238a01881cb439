// The same as partly_constant.c, after the optimiser has rewritten it.
// METADATA: partly_constant.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
// CFLAGS: -O2
#include "partly_constant.c"
