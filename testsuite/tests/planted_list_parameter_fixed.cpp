// planted_list_parameter.cpp, corrected.
// RUN: --entry start --min-confidence medium --budget 2s
#include <list>

int start(std::list<short> &waiting) {
    int slots[3] = {}, used = 0;
    for (; !waiting.empty() && used < 3; waiting.pop_front())
        slots[used++] = waiting.front();
    return slots[0];
}
