// Objects appear behind pointers to any depth, tested or not.
// METADATA: start.yaml
// FLAG: 200,1
// ENV: run_defaults
#include <stdlib.h>

struct file { int **modes; };
struct task { long id; struct file *files[3]; };

void start(struct task *task) {
    if (task->files[2]->modes[1][4] == 0644 && task->id == 12) exit(200);
}
