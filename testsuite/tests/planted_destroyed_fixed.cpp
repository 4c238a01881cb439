// planted_destroyed.cpp, corrected.
// RUN: --entry start
#include <optional>

struct Quiet {
    ~Quiet() {}
};
struct Session {
    [[no_unique_address]] Quiet quiet;
    int id = 7;
    ~Session() {}
};

int start(int closes) {
    std::optional<Session> session(std::in_place);
    Session &current = *session;
    if (closes) session.emplace();
    if (current.id == 7) return 1;
    return 2;
}
