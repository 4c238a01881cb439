// An index within a vector's capacity and past its size.
// RUN: --entry start
#include <vector>

int start(unsigned count) {
    if (count == 0 || count > 4) return 0;
    std::vector<int> values;
    values.reserve(count);
    values[0] = 1; // FINDING: 152
    return values.size();
}
