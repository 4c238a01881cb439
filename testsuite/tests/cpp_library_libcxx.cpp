// The same with libc++.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 208 209 210 211 212 151,1
// ENV: run_defaults
// CFLAGS: -stdlib=libc++
#include "cpp_library.cpp"
