// planted_list_end.cpp, corrected.
// RUN: --entry start --budget 2s
#include <algorithm>
#include <list>

int start(int key) {
    std::list<int> all{1, 2};
    auto found = std::find(all.begin(), all.end(), key);
    return found == all.end() ? 0 : *found;
}
