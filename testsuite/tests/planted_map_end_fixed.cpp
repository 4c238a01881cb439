// planted_map_end.cpp, corrected.
// RUN: --entry start
#include <map>

int start(int key) {
    std::map<int, int> table{{1, 2}};
    auto found = table.find(key);
    if (found == table.end()) return 0;
    return found->second;
}
