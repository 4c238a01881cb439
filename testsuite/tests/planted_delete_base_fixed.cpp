// planted_delete_base.cpp, corrected.
// RUN: --entry start
struct Shape {
    int id;
    virtual ~Shape() {}
};
struct Disc : Shape { double radii[4]; };

void start() {
    Shape *shape = new Disc();
    delete shape;
}
