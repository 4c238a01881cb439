// An input object may be freed, once.
// METADATA: start.yaml
// FLAG: 151,1 156,1
// ENV: run_defaults
#include <stdlib.h>

struct buffer { int references; char *data; };

int start(struct buffer *buffer, int again) {
    if (buffer->references != 1) return 0;
    buffer->data[0] = 0;
    free(buffer->data);
    if (again == 1) free(buffer->data);
    return again == 2 ? buffer->data[0] : 0;
}
