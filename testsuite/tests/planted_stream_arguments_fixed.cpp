// planted_stream_arguments.cpp, corrected.
// RUN: --entry show
#include <iostream>
#include <sstream>

void show(int what) {
    char tag[4] = "abc", *name = new char[2]{'a'};
    int count = 0;
    std::istringstream source("0123456789");
    if (what == 1) std::cout.write(tag, 4);
    if (what == 2) source.read(tag, 4);
    if (what == 3) std::cout << count;
    delete[] name;
    if (what == 4) std::cout << tag;
}
