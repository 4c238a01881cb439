// An iterator of a map that is input is used after its element was erased.
// RUN: --entry start --min-confidence medium --budget 2s
#include <map>
#include <string>

unsigned long start(std::map<int, std::string> &ports) {
    unsigned long gone = 0;
    for (auto at = ports.begin(); at != ports.end();) {
        if (at->first == 8080) ports.erase(at);
        gone += at->second.size(), ++at; // FINDING: 151
    }
    return gone;
}
