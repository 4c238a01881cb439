// Faults that need an invalid object of the library are graded low, and the others keep their grade.
// RUN: --entry use --min-confidence medium --budget 1s -- -std=c++20 -stdlib=libc++
#include <list>
#include <string>
#include <unordered_map>
#include <variant>

struct Cache {
    char flags[8];
    std::variant<int, long> last;
    std::unordered_map<int, int> slots;
    std::list<int> order;
};

extern std::string elsewhere;

static void fail() noexcept {
    throw 1; // FINDING: 171
}

void use(int which, Cache &cache, unsigned index, std::string &a, const std::string &b) {
    if (which == 0 && b.size() < 3) a = b;
    if (which == 1) cache.slots.erase(3);
    if (which == 2 && !cache.order.empty()) cache.order.pop_front();
    if (which == 3) elsewhere += "x";
    if (which == 4 && !cache.order.empty() && index <= 8) cache.flags[index] = 0; // FINDING: 152
    if (which == 5) fail();
    if (which == 6) std::visit([](auto &value) { value = 0; }, cache.last);
}
