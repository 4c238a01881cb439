// `shims` sends calls to the user's stand-in.
// METADATA: shims.yaml
// ENV: run_defaults
// FLAG: 200,1 201,1
// ABSENT: 199
#include <stdlib.h>

int read_sensor(int channel);

int __shim_read_sensor(int channel) {
    if (channel == 99) return read_sensor(0); // the shim itself reaches the function
    return (channel & 0xf) * 10;
}

void start(int channel) {
    if (read_sensor(channel) == 55) exit(channel == 99 ? 201 : 199);
    if (read_sensor(channel) == 70) exit(200);
}
