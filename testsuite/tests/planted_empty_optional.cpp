// The value of an optional that may be empty.
// RUN: --entry start
#include <optional>

int start(std::optional<int> port) {
    return *port > 1024; // FINDING: 171
}
