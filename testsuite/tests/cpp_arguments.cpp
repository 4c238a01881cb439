// An entry gets valid strings, vectors and views, by value, by reference and inside other objects.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 152,3
// ENV: run_defaults
// CFLAGS: -std=c++20
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct Request {
    int id;
    std::vector<std::string> words;
};

void goals(int which, const std::string &name, std::string owned, std::vector<int> &numbers, std::string_view view,
           std::span<const short> span, const Request *request) {
    switch (which) {
    case 0: if (name == "hello") exit(200); break;
    case 1: if (!strcmp(name.c_str(), "abc") && name.size() == 3) exit(201); break;
    case 2: if (owned.size() == 1 && (owned += "!") == "x!") exit(202); break;
    case 3: if (numbers.size() == 3 && numbers.front() == 7 && numbers.back() == 9) exit(203); break;
    case 4: if (numbers.size() == 1 && (numbers.push_back(5), numbers[0] + numbers[1] == 12)) exit(204); break;
    case 5: if (view.starts_with("GET ")) exit(205); break;
    case 6: if (span.size() == 2 && span[1] == -2) exit(206); break;
    case 7: if (request->words.size() == 2 && request->words[1] == "go") exit(207); break;
    case 8: if (name.capacity() < name.size() || numbers.capacity() < numbers.size()) exit(1); break;
    case 9: if (name.size() < 4 && name[name.size()]) exit(2); break;
    case 10: numbers[2] = 0; break;
    case 11: if (span.size() == 1) which = span.data()[1]; break;
    case 12: if (name.size() == 2) which = name.data()[3]; break;
    }
}
