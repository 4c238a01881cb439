// planted_map_parameter.cpp, corrected.
// RUN: --entry start --budget 500ms
#include <map>

int start(const std::map<int, int> &ports, int key) {
    auto found = ports.find(key);
    return found == ports.end() ? 0 : found->second;
}
