// The same as methods.cpp, with Z3 as the only solver.
// METADATA: methods.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: KO_USE_NATIVE_LIBCXX KO_USE_Z3
#include "methods.cpp"
