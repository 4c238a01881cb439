// planted_vector_iterator.cpp, corrected.
// RUN: --entry start --budget 2s
#include <algorithm>
#include <vector>

int start(int key) {
    std::vector<int> all{1, 2, 3};
    all.pop_back();
    all.insert(all.begin(), 4);
    all.resize(5);
    auto found = std::find(all.begin(), all.end(), key);
    return found == all.end() ? 0 : *found;
}
