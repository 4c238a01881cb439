// Structs arrive in registers, in memory, and in both at once.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200 201 202
#include <stdlib.h>

struct small { short x; char y; };
struct mixed { int *where; int count; };
struct large { long words[6]; struct small *tail; };

void start(struct small s, struct mixed m, struct large l) {
    if (s.x == -300 && s.y == 'q') exit(200);
    if (m.count == 9 && m.where && *m.where == 81) exit(201);
    if (l.words[0] == 1 && l.words[5] == 1L << 50 && l.tail && l.tail->y == 3) exit(202);
}
