// A stream is given characters that are too few or freed, and a number that is uninitialised.
// RUN: --entry show
#include <iostream>
#include <sstream>

void show(int what) {
    char tag[4] = "abc", *name = new char[2]{'a'};
    int count;
    std::istringstream source("0123456789");
    if (what == 1) std::cout.write(tag, 8); // FINDING: 152
    if (what == 2) source.read(tag, 8); // FINDING: 152
    if (what == 3) std::cout << count; // FINDING: 150
    delete[] name;
    if (what == 4) std::cout << name; // FINDING: 151
}
