// The model of the red-black tree keeps order and balance through any mix of changes.
// METADATA: library.yaml
// FLAG: 200
// ENV: run_defaults
#include <cstdlib>
#include <set>

void goals() {
    std::set<int> set;
    bool present[64] = {};
    unsigned state = 1;
    for (int round = 0; round < 600; round++) {
        state = state * 1103515245 + 12345;
        int key = state >> 16 & 63;
        present[key] = !present[key];
        if (present[key] ? !set.insert(key).second : !set.erase(key)) exit(1);
        if (round % 20) continue;
        auto up = set.begin(), down = set.end();
        for (int i = 0; i < 64; i++) {
            if (present[i] && *up++ != i) exit(2);
            if (present[63 - i] && *--down != 63 - i) exit(3);
        }
        if (up != set.end() || down != set.begin()) exit(4);
        int height = 0;
        for (auto at = set.begin(); at != set.end(); ++at) {
            if (at._M_node->_M_left && at._M_node->_M_right) continue;
            int blacks = 0;
            for (auto node = at._M_node; node != set.end()._M_node; node = node->_M_parent) blacks += node->_M_color;
            if (height && blacks != height) exit(5);
            height = blacks;
        }
    }
    exit(200);
}
