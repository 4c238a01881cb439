// --buffer ties fields together that nothing else would, and counts in elements.
// RUN: --entry start --buffer 'queue->slots:queue->top'

struct queue { unsigned top; long other; int *slots; };

int start(struct queue *queue) {
    if (queue->top == 0 || queue->top > 100) return 0;
    int last = queue->slots[queue->top - 1];
    return last == 7 ? queue->slots[queue->top] : last; // FINDING: 152
}
