// The same as floating_point.c, optimised.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202 203 204 205 206 207 208
// ABSENT: 199
// CFLAGS: -O2
#include "floating_point.c"
