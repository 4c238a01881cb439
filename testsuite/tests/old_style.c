// C as it was written before prototypes, with a main of its own.
// METADATA: start.yaml
// ENV: run_defaults
// FLAG: 200,1

struct cell { int value; };

start(cell, count)
struct cell *cell;
{
    long *other = cell;
    char *block = malloc(4);
    if (cell == 0x4000 && count == 2 && cell->value == 3) exit(200);
}

main() { return 1; }
