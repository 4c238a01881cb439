// Native code sees the characters of an input string that the program has not read yet.
// METADATA: library.yaml
// ENV: run_defaults
// FLAG: 200
// ABSENT: 199
#include <cstdlib>
#include <stdexcept>
#include <string>

void goals(const std::string &text) {
    if (text.size() != 2) return;
    std::runtime_error error(text);
    if (text[0] == 'a') exit(static_cast<std::exception *>(&error)->what()[0] == 'a' ? 200 : 199);
}
