// planted_map_erase.cpp, corrected.
// RUN: --entry start --min-confidence medium --budget 2s
#include <map>
#include <string>

unsigned long start(std::map<int, std::string> &ports) {
    unsigned long gone = 0;
    for (auto at = ports.begin(); at != ports.end();) {
        if (at->first == 8080) at = ports.erase(at);
        else gone += at->second.size(), ++at;
    }
    return gone;
}
