// The same as vectors.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// FLAG: 200
// ABSENT: 199
// CFLAGS: -O2
#include "vectors.c"
