// C++ functions are named as they are demangled, and `this` is input.
// METADATA: methods.yaml
// FLAG: 200,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

template <class T> T twice(T value) { return value + value; }

struct Pair {
    unsigned first, second;
    unsigned sum() const { return first + second; }
    void check(int key) const;
};

void Pair::check(int key) const {
    if (twice(sum()) == 7) exit(199);
    if (twice(sum()) == 100 && first == 20 && key == -1) exit(200);
}
