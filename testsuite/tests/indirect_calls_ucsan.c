// The same as indirect_calls.c. Under UCSan's rules a null function pointer gives input too.
// METADATA: indirect_calls.yaml
// FLAG: 200,1 201,1 202,1 203,1
// ABSENT: 199
// ENV: checker_nullderef
#include "indirect_calls.c"
