// A list that is input has more elements than the array that it is copied to.
// RUN: --entry start --min-confidence medium --budget 2s
#include <list>

int start(std::list<short> &waiting) {
    int slots[2] = {}, used = 0;
    for (; !waiting.empty() && used < 3; waiting.pop_front())
        slots[used++] = waiting.front(); // FINDING: 152
    return slots[0];
}
