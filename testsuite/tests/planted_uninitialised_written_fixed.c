// planted_uninitialised_written.c, corrected.
// RUN: --entry start
#include <string.h>
#include <unistd.h>

struct reply { char kind; long length; char text[32]; };

void start(int descriptor) {
    struct reply reply;
    reply.kind = 1, reply.length = 0;
    memset(reply.text, 0, sizeof reply.text);
    write(descriptor, &reply, sizeof reply);
}
