// planted_static_destructor.cpp, corrected.
// RUN: --entry start
struct Cache {
    int *entries = new int[4];
    ~Cache() { delete[] entries; }
};

void start(int drops) {
    static Cache cache;
    if (drops) delete[] cache.entries, cache.entries = nullptr;
}
