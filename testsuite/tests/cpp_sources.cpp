// Streams, clocks and random devices give input, and what is valid gives no fault.
// METADATA: library.yaml
// FLAG: 200 201 202 203 204 205 206 207 152,1
// ENV: run_defaults
// CFLAGS: -std=c++20
#include <chrono>
#include <cstdlib>
#include <istream>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

static std::string greeting = "hello";

void goals(int which, std::istream &in, std::string &a, std::string &b, std::wstring wide,
           std::optional<std::string> &maybe) {
    if (which == 0) {
        int number = 0;
        in >> number;
        if (number == 1234) exit(200);
    } else if (which == 1) {
        auto start = std::chrono::steady_clock::now(), end = std::chrono::steady_clock::now();
        if (end < start) exit(1);
        if (end - start == std::chrono::seconds(5)) exit(201);
    } else if (which == 2) {
        if (std::random_device{}() == 1234) exit(202);
    } else if (which == 3) {
        char small[4];
        in.read(small, 40);
    } else if (which == 4) {
        std::string word;
        in >> word;
        std::getline(in, word);
    } else if (which == 5) {
        if (std::hash<std::string>{}("a") == std::hash<std::string>{}("b")) exit(2);
    } else if (which == 6) {
        if (wide.size() == 1 && (wide += L'!') == L"\u20ac!") exit(203);
    } else if (which == 7) {
        if (maybe && maybe->size() == 1 && (*maybe += "!") == "x!") exit(204);
    } else if (which == 8) {
        if ((greeting += "!") != "hello!") exit(3);
    } else if (which == 9 && a.size() == 1) {
        // Native code is the first to read the characters.
        std::runtime_error error(a);
        if (a[0] == 'x') exit(error.what()[0] == 'x' ? 205 : 4);
    } else if (which == 10) {
        if (&a == &b) exit(206);
        if (a.size() == 1 && b.size() == 2 && (a.swap(b), a == "ab")) exit(207);
    }
}
