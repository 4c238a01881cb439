// The lists, maps, sets and variants that are input keep the promises of their classes.
// RUN: --entry start --budget 3s
#include <algorithm>
#include <cassert>
#include <list>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

struct Index {
    std::set<signed char> marks;
    std::map<std::string, std::vector<int>> words;
    std::list<std::string> lines;
    std::vector<std::set<unsigned>> groups;
    std::variant<int, std::string, char> title;
};

template <class Container> static void counts(const Container &all) {
    assert(all.size() == (unsigned long)std::distance(all.begin(), all.end()));
    assert(all.size() == (unsigned long)std::distance(all.rbegin(), all.rend()));
}

void start(int which, Index &index, std::variant<char, short> small) {
    if (which == 0) {
        counts(index.marks);
        for (signed char mark : index.marks) assert(index.marks.count(mark));
        index.marks.insert(5);
        index.marks.erase(index.marks.begin());
        assert(std::is_sorted(index.marks.begin(), index.marks.end()));
        assert(index.marks.size() < 3); // FINDING: 171
    }
    if (which == 1) counts(index.words), index.words.clear();
    if (which == 2) counts(index.lines), index.lines.reverse(), index.lines.clear();
    if (which == 3 && index.groups.size() == 2) counts(index.groups[1]);
    if (which == 4) assert(index.title.index() < 3), index.title = 'x';
    if (which == 5) assert(small.index() < 2);
}
