// A stub's struct result is input field by field, in registers or through a hidden pointer.
// METADATA: start.yaml
// FLAG: 200 201
// ENV: run_defaults
#include <stdlib.h>

struct span { int *data; int size; };
struct status { long times[4]; char kind; };
struct span get_span(void);
struct status get_status(void);

void start(void) {
    struct span span = get_span();
    if (span.size == 2 && span.data && span.data[1] == 5) exit(200);
    struct status status = get_status();
    if (status.times[3] == 99 && status.kind == 'd') exit(201);
}
