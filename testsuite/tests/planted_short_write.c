// After a short write, the rest is sent with the length of the whole.
// RUN: --entry send_all --min-confidence low
#include <unistd.h>

int send_all(int descriptor) {
    char text[4] = "abc";
    for (size_t done = 0; done < sizeof text;) {
        ssize_t count = write(descriptor, text + done, sizeof text); // FINDING: 152
        if (count <= 0) return -1;
        done += count;
    }
    return 0;
}
