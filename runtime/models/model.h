/* What library models are written with. They are instrumented like the user's code, so their
   accesses are checked and input stays symbolic through them. The build puts this text in front of
   each model file, and lists the functions that it defines with MODEL. */
#define _GNU_SOURCE
#include <stddef.h>
#include <stdint.h>

/* The name of the model of the library function `name`. */
#define MODEL(name) __ucsan_model_##name

/* Writes fresh input. */
void __model_fill_input(void *memory, size_t size);
uint64_t __model_fresh_input(void);
/* `condition ? a : b`, without a branch. */
uint64_t __model_select(uint64_t condition, uint64_t a, uint64_t b);
/* The value as a constant. Other runs try other values. */
uint64_t __model_concretise(uint64_t value);
/* Records that precision was lost here. */
void __model_imprecise(void);
/* The same, and the run ends and does not count, because the rest of it would be wrong. */
void __model_give_up(void);
/* Says that this call's input includes values that cannot really occur, so a finding that needs it is low. */
void __model_guess(void);
/* Whether the call fails, which is input. If it does, `errno` is set. A finding that needs this is low. */
int __model_fails(void);
/* The value as a constant. No run tries another, so the search is bounded if it was input. */
uint64_t __model_concretise_once(uint64_t value);
/* The value that this run has, with no effect on the path. For keys and hints. */
uint64_t __model_sample(uint64_t value);
/* Whether the value depends on input. */
int __model_is_input(uint64_t value);
/* Whether a pointer is one that is input, plus a constant other than zero. */
int __model_is_member(const void *pointer);
/* Whether a word is input that the program has never taken for a pointer. */
int __model_is_number(uint64_t word);
/* Checks that two ranges, which are not empty, have no byte in common. */
void __model_apart(const void *to, size_t written, const void *from, size_t read);
/* Whether an object is dead or ends at `pointer` (0), on the heap (2) or elsewhere (1). */
uint64_t __model_status(const void *pointer);
/* Whether pointers lead from `holder` to `other` (2), from both to a third block (1), or neither (0). */
uint64_t __model_relation(const void *holder, const void *other);
/* Copies `size` bytes, with zeros for those that are uninitialised or past the end of `from`. */
void __model_peek(void *to, const void *from, size_t size);
/* Checks that a range can be read, whether or not it is initialised. */
void __model_check(const void *memory, size_t size);
/* The same for bytes that leave the process, of which only padding may be uninitialised. */
void __model_output(const void *memory, size_t size);
/* Checks that a value is initialised. */
void __model_use(uint64_t value);
/* Whether a use of this byte would be reported as uninitialised. */
int __model_is_unwritten(const void *byte);
/* A region of zeros at the start of a page, or null if it is too large; and the end of one. */
void *__model_map(size_t size);
void __model_unmap(void *region, size_t size);
/* Whether a read of a block fills its buffer and nothing fails, as annotated programs expect. */
int __model_reads_whole(void);
/* These print to standard error if the program's output is shown. */
void __model_show(const char *format, ...);
void __model_vshow(const char *format, __builtin_va_list arguments);

/* Names a function that another model file defines with MODEL. */
#define SHARED(name) __ucsan_model_##name
#define UNUSED __attribute__((unused))

/* Conditions are joined with `&` and `|`, because `&&`, `||` and `?:` each split the path. */
#define SELECT(condition, a, b) __model_select(condition, a, b)
#define BETWEEN(c, low, high) ((unsigned)(c) - (low) <= (unsigned)((high) - (low)))
#define IS_SPACE(c) (((c) == ' ') | BETWEEN(c, '\t', '\r'))
#define TO_LOWER(c) ((c) | BETWEEN(c, 'A', 'Z') << 5)
#define MIN(a, b) SELECT((a) < (b), a, b)

/* As `__model_fails`, but annotated programs expect their files to work. */
#define FILE_FAILS() (__model_reads_whole() ? 0 : __model_fails())

/* Whether a loop goes on after `done` rounds. Input decides that only for the first `most`. */
#define GOES_ON(condition, done, most) ((done) < (most) ? (condition) != 0 : __model_concretise_once((condition) != 0) != 0)

/* Text that a model cannot keep as input is this long in one more path, to exceed any usual buffer. */
enum { LONG_TEXT = 70000 };

/* Checks that a pointer leads to a live object. */
#define TOUCH(pointer) ((void)*(const volatile char *)(pointer))
/* Checks that a string is alive, initialised and terminated. */
#define CHECK_STRING(string) __model_sample(strlen(string))

/* The body of a variadic function: returns `call`, in which `rest` is what follows `last`. */
#define VARIADIC(last, call) \
    __builtin_va_list rest; \
    __builtin_va_start(rest, last); \
    int result = call; \
    __builtin_va_end(rest); \
    return result

/* Whether a `va_list` is input, and so has no arguments behind it. */
#define IS_INVENTED(list) __model_is_input(*(const unsigned *)(list))

/* Leaves the caller's list where the model's copy of it is, as the C library does. */
#define USE_UP(given, copy) (IS_INVENTED(given) ? (void)0 : __builtin_va_copy(given, copy))

int *__errno_location(void);
#define ERRNO (*__errno_location())

/* One `%` directive of a printf format. A precision that was not given is negative. */
struct directive {
    int width, precision;
    char left, plus, space, alternate, zero;
    /* The bytes of an integer argument, or 16 for `L`. */
    char size;
    char conversion;
};

/* What `_integer` read. The length is zero if there was no digit. */
struct integer {
    uint64_t magnitude;
    size_t length;
    int negative, overflow;
};

/* A file that has no name is opened by its descriptor in here. */
#define DESCRIPTOR_FOLDER "/proc/self/fd/"

/* What is known of an open file or descriptor. */
struct stream {
    uint64_t key, position, size;
    int descriptor, sized, ended, opened, reads, has_pushed, pushed, failed;
    /* Whether the last read may have met the end. It is not decided until the program asks. */
    int may_end;
    /* The FILE, if a model opened it. */
    void *file;
    /* The contents, if they are memory of the program and so no fresh input. */
    const unsigned char *data;
    /* The one that the program gave to `setvbuf`. */
    char *buffer;
    /* For `open_memstream`: where the program wants its text and the length, and that text. */
    char **text, *written;
    size_t *text_size;
};
