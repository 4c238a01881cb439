// A call that may unwind is modelled like any other.
// METADATA: model_through_invoke.yaml
// FLAG: 152,1 200,1
// ENV: run_defaults
#include <stdlib.h>

struct Guard {
    int *count;
    ~Guard() { ++*count; }
};

extern "C" void start(int index) {
    int count = 0;
    Guard guard{&count};
    int *values = new int[4]();
    if (index == 3 && values[index] == 0) exit(200);
    if (index == 4) values[index] = 1;
    delete[] values;
}
