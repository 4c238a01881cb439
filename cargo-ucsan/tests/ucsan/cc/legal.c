/* Idioms that look like faults and are none. Prints one line if all of them work. */
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <ucontext.h>

#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))

struct link { struct link *next; };
struct item { char first[4]; int id; struct link link; char name[8]; long last; };
struct flexible { int count; char bytes[]; };
struct old_style { int count; char bytes[1]; };
struct bits { unsigned a : 3, b : 17; char c; unsigned d : 20; char e; };
struct __attribute__((packed)) packed { char c; char *p; };
struct marked { int a; char begin[0]; int b, c; char end[0]; int d; };
union overlay { char small[2]; char large[16]; long number; };

struct item global_item;
union overlay global_union = {"a"};
struct { union { char small[2]; char large[16]; }; int after; } anonymous;
struct { struct { char inner[2]; int n; } outer; int after; } nested;
__thread int per_thread[4];
volatile int one = 1, ten = 10;
static jmp_buf back;

static void containers(struct item *item) {
    item->id = 7, item->last = 9;
    assert(container_of(&item->link, struct item, link)->id == 7);
    assert(container_of(item->name, struct item, name)->id == 7);
    assert(container_of(item->first, struct item, first)->last == 9);
    assert(((struct item *)((uintptr_t)item->name - offsetof(struct item, name)))->last == 9);
    memset(item, 0, sizeof *item);
    memset(&item->id, 0, sizeof *item - offsetof(struct item, id));
}

static void trailing_arrays(void) {
    struct flexible *f = malloc(sizeof *f + 16);
    struct old_style *o = malloc(sizeof *o + 16);
    f->bytes[ten] = o->bytes[ten] = 1;
    strcpy(o->bytes, "longer than one");
    free(f), free(o);
}

static void layouts(void) {
    union overlay u;
    u.large[ten] = global_union.large[ten] = anonymous.large[ten] = 1;
    memset(global_union.large, 0, 16), memset(anonymous.large, 0, 16);
    memset(&global_item, 0, sizeof global_item), memset(&nested.outer, 0, sizeof nested.outer);
    struct bits b, copy;
    b.b = 5, b.d = 6;
    copy = b;
    assert(copy.b == 5 && copy.d == 6);
    struct packed p = {1, u.large}, q = p;
    assert(q.p[ten] == 1);
    struct marked m;
    memset(m.begin, 0, m.end - m.begin);
    assert(m.c == 0);
}

static void arithmetic(void) {
    char *a = calloc(8, 1), *b = calloc(8, 1), *far = a + 1000 * ten;
    for (char *p = a, *end = a + 8; p != end; p++) *p = 1;
    assert(far[-1000 * ten] == 1);
    char *volatile tagged = (char *)((uintptr_t)a | 3);
    assert(*(char *)((uintptr_t)tagged & ~(uintptr_t)3) == 1);
    volatile uintptr_t both = (uintptr_t)a ^ (uintptr_t)b, distance = (uintptr_t)b - (uintptr_t)a;
    assert(((char *)(both ^ (uintptr_t)a))[7] == 0);
    assert(*(char *)((uintptr_t)b + ((uintptr_t)a & 7)) == 0 && distance != 0);
    /* Memory of unknown origin, at an offset that is computed from a known pointer. */
    volatile uintptr_t page = (uintptr_t)mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), mask = 4095;
    assert(*(char *)(page + ((uintptr_t)a & mask)) == 0);
    memcpy(NULL, NULL, one - 1), memset(a + 8, 0, one - 1);
    free(a), free(b), free(realloc(NULL, 1)), free(malloc(0)), free(NULL);
}

static int by_text(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static int print(char *buffer, const char *format, ...) {
    va_list list;
    va_start(list, format);
    int length = vsprintf(buffer, format, list);
    va_end(list);
    return length;
}

static void library(void) {
    char *words[] = {strdup("pear"), strdup("fig"), strdup("apple tree")}, buffer[32], open[3] = {'a', 'b', 'c'}, *text;
    qsort(words, 3, sizeof *words, by_text);
    assert(words[0][9] == 'e');
    for (int i = 0; i < 3; i++) free(words[i]);
    assert(print(buffer, "%.3s %*d %.1f %Lg %s", open, 2, 1, 2.0, 3.0L, "x") == 14);
    assert(strncmp(open, "abc", 3) == 0 && strcmp(open, "b") < 0 && memchr(open, 'b', 100) && strnlen(open, 3) == 3);
    int number;
    assert(sscanf("12 ab", "%d %2[a-z]", &number, buffer) == 2 && number == 12 && buffer[1] == 'b');
    assert(strtok(strcpy(buffer, "a,b"), ",")[0] == 'a' && strtok(NULL, ",")[0] == 'b' && isalpha(*open));
    for (int i = 0; i < 3; i++) {
        /* The library puts a new block at the address of the last. */
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        fputs("abc", stream), fclose(stream);
        free(text);
        assert(asprintf(&text, "%d", i) == 1 && text[0] == '0' + i);
        free(text);
    }
    struct stat status;
    time_t epoch = 0;
    struct tm parts;
    errno = 0;
    assert(stat("/", &status) == 0 && S_ISDIR(status.st_mode) && gmtime_r(&epoch, &parts)->tm_year == 70);
    text = NULL;
    for (int i = 0; i < 5000; i++) (text = realloc(text, i + 1))[i] = i;
    assert(text[100] == 100);
    free(text);
}

static void descend(int depth) {
    char local[8];
    memset(local, depth, sizeof local);
    if (!depth) longjmp(back, 1);
    descend(local[one] - 1);
}

static ucontext_t outer, inner;

static void coroutine(void) {
    char local[4] = "abc";
    swapcontext(&inner, &outer);
    assert(local[one] == 'b');
}

static void resume(void) {
    char local[4] = "xyz";
    swapcontext(&outer, &inner);
    assert(local[one] == 'y');
}

static void control(void) {
    static char stack[1 << 16];
    char mine[4] = "abc";
    for (volatile int i = 0; i < 3; i++)
        if (!setjmp(back)) descend(3);
    for (int n = 1; n < 4; n++) {
        char varying[n];
        varying[n - 1] = mine[one];
        assert(varying[n - 1] == 'b');
    }
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    makecontext(&inner, coroutine, 0);
    resume(), resume();
}

static void regions(void) {
    const int rights = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS, page = 4096;
    char *all = mmap(NULL, 4 * page, rights, flags, -1, 0);
    char *part = mmap(all + page, page, rights, flags | MAP_FIXED, -1, 0);
    munmap(all + 2 * page, 2 * page);
    part[-one] = all[page] = 1;
    all = mremap(all, 2 * page, page, 0);
    char *same = mremap(all, page, 6 * page, MREMAP_MAYMOVE);
    same[5 * page] = same[page - one];
    munmap(same, 6 * page);
    FILE *file = tmpfile();
    fputs("text", file), fflush(file);
    assert(strlen(mmap(NULL, 4, PROT_READ, MAP_PRIVATE, fileno(file), 0)) == 4);
    fclose(file);
}

static void *work(void *argument) {
    for (int i = 0; i < 2000; i++) {
        struct item local, *heap = malloc(sizeof *heap);
        containers(&local), containers(heap);
        per_thread[one] += __atomic_add_fetch((int *)argument, 1, __ATOMIC_RELAXED) > 0;
        memset(per_thread, 0, sizeof per_thread);
        free(heap);
    }
    return argument;
}

int main(void) {
    containers(&global_item), trailing_arrays(), layouts(), arithmetic(), library(), control(), regions();
    pthread_t threads[3];
    int count = 0;
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, &count);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    printf("%d\n", count);
}
