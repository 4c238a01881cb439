/* Faults of C++, marked as in faults.c. With no case it runs what is legal. */
#include <coroutine>
#include <cstdlib>
#include <string>
#include <vector>

struct Shape { int id; };
struct Disc : Shape { double radii[4]; };

struct Counter {
    struct promise_type {
        int last;
        Counter get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(int value) { return last = value, std::suspend_always{}; }
        void return_void() {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};

static Counter count() {
    co_yield 1;
    co_yield 2;
}

#define CASE(name) if (chosen == name)

int main(int, char **words) {
    std::string chosen = words[1];
    CASE("array") delete new int[2]; // FAULT array 160
    CASE("base") delete static_cast<Shape *>(new Disc); // FAULT base 160
    CASE("free") free(new int); // FAULT free 160
    CASE("malloc") delete static_cast<int *>(malloc(sizeof(int))); // FAULT malloc 160

    delete[] new std::string[2];
    std::vector<std::string> copies(40, chosen + " and enough for the heap");
    Counter counter = count();
    counter.handle.resume();
    if (counter.handle.promise().last != 2) abort();
    counter.handle.destroy();
}
