// A thread-local keeps what was stored in it symbolic, is input until then, and has bounds.
// METADATA: start.yaml
// FLAG: 200 201 202 152,1
// ABSENT: 199
// ENV: run_defaults
#include <stdlib.h>

static _Thread_local unsigned counter;
static __thread char text[8];
_Thread_local int unwritten = 5;

void start(int which, unsigned x) {
    counter = x;
    counter *= 2;
    switch (which) {
    case 0: if (counter == 1000) exit(200); break;
    case 1: if (counter == 1001) exit(199); break;
    case 2: text[3] = x; if (text[3] == 'q') exit(201); break;
    case 3: if (unwritten == 4711) exit(202); break;
    case 4: if (x <= sizeof text) text[x] = 1; break;
    }
}
