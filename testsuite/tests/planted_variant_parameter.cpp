// The string in a variant that is input is one character too long.
// RUN: --entry start --min-confidence medium --budget 2s
#include <string>
#include <variant>

int start(const std::variant<int, std::string> &setting) {
    char counts[4] = {};
    if (auto *text = std::get_if<std::string>(&setting); text && text->size() <= 4)
        counts[text->size()]++; // FINDING: 152
    return counts[0];
}
