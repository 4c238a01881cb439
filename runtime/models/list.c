/* The circular list under libstdc++'s `list`. */
#include <stdlib.h>

/* What `__model_status` says of an object that is alive and not on the heap. */
enum { ELSEWHERE = 1 };

struct link {
    struct link *next, *previous;
};

static void join(struct link *first, struct link *second) { first->next = second, second->previous = first; }

void MODEL(_ZNSt8__detail15_List_node_base7_M_hookEPS0_)(struct link *link, struct link *before) {
    join(before->previous, link);
    join(link, before);
}

void MODEL(_ZNSt8__detail15_List_node_base9_M_unhookEv)(struct link *link) { join(link->previous, link->next); }

void MODEL(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_)(struct link *before, struct link *first, struct link *end) {
    if (before == end) return;
    struct link *last = end->previous;
    join(first->previous, end);
    join(before->previous, first);
    join(last, before);
}

/* Gives `head` the elements that `old` held when it was at `place`. */
static void adopt(struct link *head, struct link old, const struct link *place) {
    if (old.next == place) return join(head, head);
    join(head, old.next);
    join(old.previous, head);
}

void MODEL(_ZNSt8__detail15_List_node_base4swapERS0_S1_)(struct link *a, struct link *b) {
    struct link old_a = *a, old_b = *b;
    adopt(a, old_b, b);
    adopt(b, old_a, a);
}

void MODEL(_ZNSt8__detail15_List_node_base10_M_reverseEv)(struct link *head) {
    struct link *link = head;
    for (int i = 0;; i++) {
        *link = (struct link){link->previous, link->next};
        link = link->previous;
        if (!GOES_ON(link != head, i, 4)) return;
    }
}

void MODEL(__assert_not_at_head)(struct link *const *iterator) {
    const struct link *link = *iterator;
    /* A node that is input has a pointer of its own. Only the head lies within its container. */
    if (__model_is_member(link)) abort();
    if (__model_is_input((uintptr_t)link) || __model_is_input((uintptr_t)link->next)) return;
    if (link->next == link || __model_status(link) == ELSEWHERE) abort();
}
