// A look-up that may find nothing.
// RUN: --entry start
#include <map>

int start(int key) {
    std::map<int, int> table{{1, 2}};
    auto found = table.find(key);
    return found->second; // FINDING: 171
}
