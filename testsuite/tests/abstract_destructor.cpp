// The deleting destructor of an abstract class is a trap that nothing can reach.
// RUN: --entry _ZN4PartD0Ev
struct Part {
    virtual ~Part();
    virtual int weight() const = 0;
};

Part::~Part() {}
