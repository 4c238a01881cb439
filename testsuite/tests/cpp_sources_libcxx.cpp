// The same with libc++.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 152,1
// ENV: run_defaults
// CFLAGS: -std=c++20 -stdlib=libc++
#include "cpp_sources.cpp"
