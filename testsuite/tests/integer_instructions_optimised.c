// The same as integer_instructions.c, after the optimiser has rewritten it.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204 205 206 207 208 209 210 211 212
// ABSENT: 199
// CFLAGS: -O2
#include "integer_instructions.c"
