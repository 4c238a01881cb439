// Input stays symbolic through sprintf, and each overflow and dead string is found at its call.
// METADATA: library.yaml
// FLAG: 200 201 202 203 151,2 152,3
// ENV: run_defaults
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void goals(int which, short number, char letter) {
    char text[16], small[4], word[3] = {'a', letter, 0}, *heap = strdup("gone");
    switch (which) {
    case 0: sprintf(text, "<%d>", number); if (!strcmp(text, "<-417>")) exit(200); break;
    case 1: snprintf(text, 5, "%02x%s!", letter & 255, word); if (!strcmp(text, "7aaz")) exit(201); break;
    case 2: if (snprintf(NULL, 0, "%u", number) == 3 && number % 100 == 42) exit(202); break;
    case 3: if (asprintf(&heap, "%c%%", letter) == 2 && heap[0] == 'q') exit(203); break;
    case 4: sprintf(small, "%d", number); break;
    case 5: free(heap); puts(heap); break;
    case 6: free(heap); printf("%d %f %s\n", 1, 2.0, heap); break;
    case 7: heap[4] = letter; puts(heap); break;
    case 8: heap[4] = letter; fprintf(stderr, "%.4s", heap); fprintf(stderr, "%s", heap); break;
    }
}
