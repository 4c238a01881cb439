// `delete` through a base whose destructor is not virtual.
// RUN: --entry start
struct Shape {
    int id;
};
struct Disc : Shape { double radii[4]; };

void start() {
    Shape *shape = new Disc();
    delete shape; // FINDING: 160
}
