// planted_vector_capacity.cpp, corrected.
// RUN: --entry start
#include <vector>

int start(unsigned count) {
    if (count == 0 || count > 4) return 0;
    std::vector<int> values;
    values.resize(count);
    values[0] = 1;
    return values.size();
}
