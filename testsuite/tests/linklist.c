// A list that nobody built: each node appears when the walk first needs it.
// METADATA: linklist.yaml
// FLAG: 200,1 201,1
// ENV: trace_bounds checker_nullderef
#include <stdlib.h>

struct node {
    int value;
    struct node *next;
};

static int length(const struct node *list) {
    int count = 0;
    for (; list && count < 5; list = list->next) count++;
    return count;
}

int cal(const struct node *list) {
    if (length(list) != 3) return 0;
    int first = list->value, second = list->next->value, third = list->next->next->value;
    if (first == 17 && second == first * 3 && third == second - 100) exit(200);
    if (first > second && second > third) exit(201);
    return 0;
}
