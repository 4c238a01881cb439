// Input stays symbolic through virtual calls and destructors, exceptions, templates and static locals.
// METADATA: cpp_objects.yaml
// FLAG: 200 201 202 203 204 205 206 207 151,1 152,1 156,1
// ENV: run_defaults
#include <cstdlib>
#include <new>
#include <stdexcept>

struct Shape {
    virtual ~Shape() {}
    virtual int area() const = 0;
};

struct Square : Shape {
    int side, *last;
    Square(int side, int *last) : side(side), last(last) {}
    ~Square() override { *last = side; }
    int area() const override { return side * side; }
};

struct Guard {
    int value, *out;
    ~Guard() { *out = value + 1; }
};

// Its constructor is out of scope.
struct Failure : std::runtime_error {
    Failure() : std::runtime_error("failure") {}
};

void check(int x) {
    if (x > 100) throw x - 100;
}

int first(int x) {
    static int kept = x;
    return kept;
}

template <class T> T twice(T x) { return x + x; }

void goals(int which, int x) {
    int seen = 0;
    Shape *shape = new Square(x, &seen);
    switch (which) {
    case 0: if (x > 0 && x < 100 && shape->area() == 1369) exit(200); break;
    case 1: delete shape; if (seen == 555) exit(201); break;
    case 2: try { check(x); } catch (int excess) { if (excess == 23) exit(202); } break;
    case 3: try { Guard guard{x, &seen}; check(x); } catch (...) { if (seen == 1000) exit(203); } break;
    case 4: first(x); if (first(0) == 31) exit(204); break;
    case 5: if (twice(x) == 86) exit(205); break;
    case 6: if (dynamic_cast<Square *>(shape)->side == 9) exit(206); break;
    case 7: try { throw Failure(); } catch (const std::exception &) { seen = 1; } if (seen && x == 5) exit(207); break;
    case 8: delete shape; shape->area(); break;
    case 9: (new (std::nothrow) int[4])[x & 7] = 0; break;
    case 10: { int *one = new int; delete one; delete one; } break;
    case 11: check(x); break;
    }
}
