// The destructor of a static local frees what the function has freed.
// RUN: --entry start
struct Cache {
    int *entries = new int[4];
    ~Cache() { delete[] entries; } // FINDING: 156
};

void start(int drops) {
    static Cache cache;
    if (drops) delete[] cache.entries;
}
