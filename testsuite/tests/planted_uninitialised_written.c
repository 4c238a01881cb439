// An uninitialised field that is written out. Padding is no error.
// RUN: --entry start
#include <string.h>
#include <unistd.h>

struct reply { char kind; long length; char text[32]; };

void start(int descriptor) {
    struct reply reply;
    reply.kind = 1, reply.length = 0;
    write(descriptor, &reply, sizeof reply); // FINDING: 150
}
