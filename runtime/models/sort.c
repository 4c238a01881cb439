/* Sorting and searching with the program's own comparison. */
#include <string.h>

typedef int comparison(const void *, const void *, void *context);

/* A stable binary insertion: it compares little, and each comparison may split the path. */
void MODEL(qsort_r)(void *base, size_t count, size_t size, comparison *compare, void *context) {
    if (count < 2) return;
    __model_check(base, count * size);
    count = __model_concretise(count), size = __model_concretise(size);
    char *items = base, held[size + 1];
    for (size_t next = 1; next < count; next++) {
        char *item = items + next * size;
        size_t low = 0, high = next;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (compare(items + middle * size, item, context) <= 0) low = middle + 1;
            else high = middle;
        }
        if (low == next) continue;
        memmove(held, item, size);
        memmove(items + (low + 1) * size, items + low * size, (next - low) * size);
        memmove(items + low * size, held, size);
    }
}

/* The calling convention lets a comparison ignore its third argument. */
void MODEL(qsort)(void *base, size_t count, size_t size, comparison *compare) {
    MODEL(qsort_r)(base, count, size, compare, NULL);
}

void *MODEL(bsearch)(const void *key, const void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    size_t low = 0, high = __model_concretise(count);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        char *item = (char *)base + middle * size;
        int order = compare(key, item);
        if (order == 0) return item;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return NULL;
}

void *MODEL(lfind)(const void *key, const void *base, size_t *count, size_t size, int (*compare)(const void *, const void *)) {
    for (size_t i = 0, end = __model_concretise(*count); i < end; i++)
        if (!compare(key, (char *)base + i * size)) return (char *)base + i * size;
    return NULL;
}

void *MODEL(lsearch)(const void *key, void *base, size_t *count, size_t size, int (*compare)(const void *, const void *)) {
    void *found = MODEL(lfind)(key, base, count, size, compare);
    return found ? found : memmove((char *)base + (*count)++ * size, key, size);
}
