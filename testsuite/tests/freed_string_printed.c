// A freed string is noticed on its way into an output function.
// METADATA: start.yaml
// FLAG: 151,1
// ENV: run_defaults
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void start(int early) {
    char *text = strdup("done");
    if (early == 9) free(text);
    puts(text);
}
