// planted_empty_optional.cpp, corrected.
// RUN: --entry start
#include <optional>

int start(std::optional<int> port) {
    if (!port) return 0;
    return *port > 1024;
}
