// The same as one_bit_values.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
// ABSENT: 199
// CFLAGS: -O2
#include "one_bit_values.c"
