// A function that is out of scope gives fresh input at each call, even if its body is here.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1 201,1
// ABSENT: 199
#include <stdlib.h>

struct device { int id; };
struct device *find_device(const char *name);
int next_token(void) { exit(199); }

void start(void) {
    int first = next_token(), second = next_token();
    if (first == 4 && second == 9) exit(200);
    struct device *device = find_device("disk");
    if (device && device->id == 31) exit(201);
}
