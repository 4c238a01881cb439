// A key is missing from a map that is input.
// RUN: --entry start --budget 500ms
#include <map>

int start(const std::map<int, int> &ports, int key) {
    auto found = ports.find(key);
    return found->second; // FINDING: 171
}
