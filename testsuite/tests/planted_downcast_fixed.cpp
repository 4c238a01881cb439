// planted_downcast.cpp, corrected.
// RUN: --entry start
struct Named {
    virtual const char *name() { return ""; }
};
struct Shape {
    virtual ~Shape() {}
};
struct Square : Shape {
    int side = 1;
};
struct Tile : Named, Square {};
struct Circle : Shape {
    int radius = 2;
};

int start(int kind) {
    Square square;
    Tile tile;
    Circle circle;
    Shape *shapes[] = {nullptr, &square, &tile, &circle};
    if (kind < 0 || kind > 2) return 0;
    Square *found = static_cast<Square *>(shapes[kind]);
    return found ? found->side : 0;
}
