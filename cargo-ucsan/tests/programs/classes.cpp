namespace geo {
struct Base { int id; };
struct Pair { float ratio; int index; };

class Grid : public Base {
    int pick(Pair pair, const Base &other, double weight) const;
    int limit;
};

int Grid::pick(Pair pair, const Base &other, double weight) const {
    int cells[4] = {};
    if (id != 3 || other.id != 4 || limit != 5 || weight != 1.5 || pair.ratio != 2)
        return 0;
    return cells[pair.index & 7];
}

struct Source { virtual int next() = 0; };

int drain(Source *source) {
    int cells[4] = {};
    return cells[source->next() & 7];
}

int stale(int n) {
    int *cell = new int(1);
    if (n == 2)
        delete cell;
    return *cell;
}
}

int main() { return 0; }
