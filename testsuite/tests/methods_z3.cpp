// The same as methods.cpp, with Z3 as the only solver.
// METADATA: methods.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: run_defaults KO_USE_Z3
#include "methods.cpp"
