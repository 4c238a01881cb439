// The solver makes strings equal, gives them a length, and places characters in them.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1 201,1 202,1 203,1
#include <stdlib.h>
#include <string.h>

void start(int which, const char *text) {
    if (which == 0 && strcmp(text, "open sesame") == 0) exit(200);
    if (which == 1 && strlen(text) == 13) exit(201);
    if (which == 2 && strchr(text, '=') == text + 4) exit(202);
    if (which == 3 && strncmp(text, "GET ", 4) == 0 && text[4] == '/') exit(203);
}
