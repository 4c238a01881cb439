// Input stays symbolic through the standard library's strings, containers and smart pointers.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 208 209 210 211 212 151,1
// ENV: run_defaults
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

void goals(int which, int x, int y, char c) {
    if (which == 0) {
        std::string text = "a string too long to be small: " + std::string(2, c);
        text.insert(0, "<").append(">");
        std::cout << text << ' ' << x << std::endl;
        if (text.substr(32) == "zz>") exit(200);
    } else if (which == 1) {
        if (std::string{'a', c, 'c'}.find("bc") == 1) exit(201);
    } else if (which == 2) {
        try {
            if (std::stoi(std::string{c, '7'}) == 47) exit(202);
        } catch (const std::invalid_argument &) {
            exit(203);
        }
    } else if (which == 3) {
        if (std::to_string(x & 255) == "128") exit(204);
    } else if (which == 4) {
        std::vector<int> items{x, 10};
        items.push_back(y);
        std::sort(items.begin(), items.end());
        if (items[0] == y && items[1] == 10 && items[2] == 77) exit(205);
    } else if (which == 5) {
        std::map<int, int> map{{1, 10}, {5, 50}, {9, 90}};
        map[x] = y;
        map.erase(5);
        if (map.size() == 3 && std::next(map.begin())->second == 66 && x == 7) exit(206);
    } else if (which == 6) {
        std::list<int> list{1, x};
        list.push_front(y);
        list.reverse();
        if (list.front() == 3 && list.back() == 4) exit(207);
    } else if (which == 7) {
        std::unordered_map<std::string, int> map{{"ab", 1}, {"cd", 2}};
        auto found = map.find(std::string{'c', c});
        if (found != map.end() && found->second == 2) exit(208);
    } else if (which == 8) {
        auto shared = std::make_shared<int>(x);
        std::weak_ptr<int> weak = shared;
        if (*weak.lock() == 1234) exit(209);
        shared.reset();
        if (weak.expired() && *std::make_unique<int>(y) == 4321) exit(210);
    } else if (which == 9) {
        try {
            if (std::vector<int>{4, 5, 6}.at(x) == 6) exit(211);
        } catch (const std::out_of_range &) {
            exit(212);
        }
    } else if (which == 10) {
        std::vector<int> items{x};
        int &stale = items[0];
        items.push_back(y);
        stale = 1;
    }
}
