// A member is read after the destructor of its object.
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
    if (closes) session.reset();
    if (current.id == 7) return 1; // FINDING: 150
    return 2;
}
