/* One fault for each case, which the first argument names. The comment gives the line that must be
   reported, the case, and the exit code. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <emmintrin.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

struct record {
    char name[8];
    int id;
    char tag[4];
    char *text;
};
struct large {
    char *text;
    long padding[4];
};

char table[8], neighbour[8];
char *in_initialiser = table;
struct record global = {"a", 1, "b", NULL}, globals[3];
volatile int eight = 8, zero = 0, minus_one = -1, sink;
char *volatile kept;
static jmp_buf back;
static _Thread_local char per_thread[8];
void (*volatile hook)(void);

static char *local_address(void) {
    char local[8] = "";
    char *volatile p = local;
    return p;
}

static void jump_out(void) {
    char local[8] = "";
    kept = local;
    longjmp(back, 1);
}

static int by_value(struct large large) { return large.text[eight]; } // FAULT by-value 152

static int variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    while (count--) (void)va_arg(list, long);
    sink = va_arg(list, char *)[eight]; // FAULT variadic 152
    va_end(list);
    return 0;
}

static void second(int first, ...) {
    va_list list;
    va_start(list, first);
    sink = va_arg(list, int);
    sink = va_arg(list, int); // FAULT argument 162
    va_end(list);
}

__attribute__((noinline)) static void release(void *block) { free(block); }
__attribute__((noinline)) static void release_later(void *block) { release(block); }

/* Makes and frees so many blocks that the runtime's slot for `block` is used again, at its address. */
static void take_slot(char *block) {
    free(block);
    for (int i = 0; i < 4096; i++) free(malloc(8));
    kept = malloc(8);
}

#define CASE(name) if (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
    char local[8] = "1234567", *heap = malloc(8), *other = malloc(8), *end;
    struct record record = {"a", 1, "b", heap}, copy, *pointer = &record;
    strcpy(heap, "1234567");
    CASE("heap") heap[eight] = 1; // FAULT heap 152
    CASE("below") sink = heap[minus_one]; // FAULT below 152
    CASE("stack") local[eight] = 1; // FAULT stack 152
    CASE("constant") sink = *(volatile int *)(local + 5); // FAULT constant 152
    CASE("global") table[eight] = 1; // FAULT global 152
    CASE("initialiser") in_initialiser[eight] = 1; // FAULT initialiser 152
    CASE("literal") sink = "abc"[eight]; // FAULT literal 152
    CASE("jump") heap[(uintptr_t)other - (uintptr_t)heap] = 1; // FAULT jump 152
    CASE("alloca") ((char *)__builtin_alloca(eight))[eight] = 1; // FAULT alloca 152
    CASE("array") { char array[eight]; array[eight] = 1; } // FAULT array 152
    CASE("field") pointer->name[eight] = 1; // FAULT field 152
    CASE("field-below") sink = pointer->tag[minus_one]; // FAULT field-below 152
    CASE("field-libc") strcpy(record.tag, "four"); // FAULT field-libc 152
    CASE("first-field") memset(global.name, 0, eight + 1); // FAULT first-field 152
    CASE("first-field-kept") { kept = globals[1].name; kept[eight] = 1; } // FAULT first-field-kept 152
    CASE("larger-type") ((struct record *)heap)->id = 1; // FAULT larger-type 152
    CASE("integer") *(char *)(((uintptr_t)heap | 1) + eight - 1) = 1; // FAULT integer 152
    CASE("copied") { memcpy(&copy, &record, 3 * eight); copy.text[eight] = 1; } // FAULT copied 152
    CASE("by-value") sink = by_value((struct large){heap, {0}});
    CASE("variadic") variadic(7, 1L, 2L, 3L, 4L, 5L, 6L, 7L, heap);
    CASE("strchr") strchr(heap, '3')[eight] = 1; // FAULT strchr 152
    CASE("strdup") strdup("abc")[eight] = 1; // FAULT strdup 152
    CASE("strtol") { strtol(heap, &end, 10); sink = end[1]; } // FAULT strtol 152
    CASE("strlen") { heap[7] = 'x'; sink = strlen(heap); } // FAULT strlen 152
    CASE("sprintf") sprintf(local, "%d%s", 1, heap); // FAULT sprintf 152
    CASE("sscanf") sscanf("12345678", "%s", heap); // FAULT sscanf 152
    CASE("wide") wcscpy((wchar_t *)heap, L"ab"); // FAULT wide 152
    CASE("read") sink = read(0, local, eight + 1); // FAULT read 152
    CASE("indirect") { void *(*volatile fill)(void *, int, size_t) = memset; fill(heap, 0, 9); } // FAULT indirect 152

    CASE("freed") { free(heap); sink = *heap; } // FAULT freed 151
    CASE("reused") { free(heap); kept = malloc(8); *heap = 1; } // FAULT reused 151
    CASE("slot-reused") { take_slot(heap); *heap = 1; } // FAULT slot-reused 151
    CASE("realloc") { kept = realloc(heap, 9); *heap = 1; } // FAULT realloc 151
    CASE("printed") { free(heap); printf("%d %s", 1, heap); } // FAULT printed 151
    CASE("returned") sink = *local_address(); // FAULT returned 151
    CASE("scope") { int *p; { int inner = 1; p = &inner; } sink = *p; } // FAULT scope 151
    CASE("longjmp") { if (!setjmp(back)) jump_out(); sink = *kept; } // FAULT longjmp 151
    CASE("twice") { free(heap); kept = malloc(8); free(heap); } // FAULT twice 156
    CASE("interior") free(heap + 1 + zero); // FAULT interior 158
    CASE("free-local") { kept = local; free(kept); } // FAULT free-local 158

    /* An earlier access that passed must not excuse these. */
    CASE("next") { heap[0] = heap[7]; heap[8] = 1; } // FAULT next 152
    CASE("previous") { heap[7] = heap[0]; heap[-1] = 1; } // FAULT previous 152
    CASE("wider-2") { heap[0] = heap[7]; *(short *)(heap + 7) = 1; } // FAULT wider-2 152
    CASE("wider-4") { heap[0] = heap[7]; *(int *)(heap + 5) = 1; } // FAULT wider-4 152
    CASE("wider-8") { heap[0] = heap[7]; *(long *)(heap + 1) = 1; } // FAULT wider-8 152
    CASE("wider-16") { heap[0] = heap[7]; memset(heap, 0, 16); } // FAULT wider-16 152
    CASE("straddles") { heap[0] = heap[7]; *(long *)(heap - 1) = 1; } // FAULT straddles 152
    CASE("tiny") { char *p = malloc(3); *p = 1; *(long *)p = 1; } // FAULT tiny 152
    CASE("far") { *heap = 1; heap[(long)eight << 60] = 1; } // FAULT far 152
    CASE("other-branch") { if (zero) heap[9] = 1; heap[8] = 1; } // FAULT other-branch 152
    CASE("known-field") { struct record *p = calloc(1, sizeof *p); copy = *p; p->tag[eight - 4] = 1; } // FAULT known-field 152
    CASE("freed-between") { *heap = 1; release_later(heap); *heap = 2; } // FAULT freed-between 151
    CASE("freed-on-branch") { *heap = 1; if (eight) free(heap); *heap = 2; } // FAULT freed-on-branch 151
    CASE("freed-in-loop") { *heap = 1; for (int i = 0; i < eight; i++) { *heap += 1; if (i == eight - 2) free(heap); } } // FAULT freed-in-loop 151
    CASE("ended-between") { int *p; { int inner; kept = (char *)&inner; p = (int *)kept; *p = 1; } *p = 2; } // FAULT ended-between 151
    CASE("scope-indexed") { char *p; { char inner[9]; p = inner; p[zero] = 1; } p[eight] = 2; } // FAULT scope-indexed 151

    CASE("overlap") memcpy(local, local + 1, eight - 2); // FAULT overlap 159
    CASE("overlap-string") strcpy(heap, heap + 1); // FAULT overlap-string 159
    CASE("overlap-append") { char twice[8] = "ab"; strncat(twice, twice, eight - 6); } // FAULT overlap-append 159
    CASE("argument") second(1, 2);
    CASE("format") printf("%s%s", local); // FAULT format 162
    CASE("row") { char cells[2][8] = {0}; sink = cells[zero][eight]; } // FAULT row 152
    CASE("row-string") { char names[2][4]; strcpy(names[0], local); } // FAULT row-string 152
    CASE("inner-last") { struct { struct { int n; char text[4]; } name; int id; } both; strcpy(both.name.text, local); } // FAULT inner-last 152
    CASE("compound") { int *p; { p = (int[]){1, 2}; } sink = p[zero]; } // FAULT compound 151
    CASE("thread-local") per_thread[eight] = 1; // FAULT thread-local 152
    CASE("thread-local-pointer") { kept = per_thread; kept[eight] = 1; } // FAULT thread-local-pointer 152
    CASE("mapped") { kept = mmap(NULL, 8, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); kept[eight] = 1; } // FAULT mapped 152
    CASE("unmapped") { kept = mmap(NULL, 8, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); munmap(kept, 8); *kept = 1; } // FAULT unmapped 151
    CASE("class") sink = isalpha(eight * 250); // FAULT class 152
    CASE("separators") { heap[7] = ','; strtok_r(local, heap, &end); } // FAULT separators 152
    CASE("fields") { heap[7] = 'x'; end = heap; strsep(&end, ","); } // FAULT fields 152
    CASE("last-field") { end = heap; strsep(&end, "3"); sink = end[eight - 3]; } // FAULT last-field 152
    CASE("raw-search") sink = ((char *)rawmemchr(heap, '3'))[eight]; // FAULT raw-search 152
    CASE("date") ctime_r(&(time_t){0}, heap); // FAULT date 152
    CASE("date-format") strftime(heap, eight + 1, "%Y", &(struct tm){0}); // FAULT date-format 152
    CASE("folder") kept = getcwd(local, eight + 1); // FAULT folder 152
    CASE("path") kept = realpath("/", heap + 7); // FAULT path 152
    CASE("address") inet_pton(AF_INET6, "::1", heap); // FAULT address 152
    CASE("widened") mbstowcs((wchar_t *)heap, "ab", eight); // FAULT widened 152
    CASE("wide-format") swprintf((wchar_t *)heap, eight, L"%d", 123); // FAULT wide-format 152
    CASE("wide-printed") { free(heap); wprintf(L"%d %s", 1, heap); } // FAULT wide-printed 151
    CASE("misaligned") { kept = calloc(32, 1); sink = (*(volatile __m128i *)(kept + eight))[0]; } // FAULT misaligned 165
    CASE("null-call") hook(); // FAULT null-call 153
    CASE("null") sink = ((struct record *)kept)->id; // FAULT null 153
    CASE("zero") sink = argc / zero; // FAULT zero 154
    CASE("least") sink = (INT_MIN + zero) % minus_one; // FAULT least 155
    return 0;
}
