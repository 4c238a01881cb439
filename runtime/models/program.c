/* Runs a program of calls to a library's public API. `harness/drivers/src/c/program/code.rs` writes
   the programs, and describes their encoding.

   A program already keeps the contracts of each call. What only a run can tell is decided here: whether
   a call has failed, and who owns each object. A call that would use an object against the rules is
   left out. The fast tier runs this file too. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The solver may change data and free numbers, and nothing that says what the program is. */
#ifdef UCSAN_FAST
#define FIXED(value) (value)
#else
#define FIXED(value) __model_sample(value)
#endif

enum tag { NUMBER = 1, CONSTANT, NOTHING, BYTES, STREAM, CELL, LIST, END, OBJECT, OUT, FRESH, RECORD, CALLBACK,
           DESCRIPTOR, PATH, FEED };
enum access { CHANGES = 1, MUST_OWN = 2, ENDS = 4, IS_KEPT = 8 };
enum failure { NEVER, IF_NEGATIVE, IF_NONZERO, UNLESS_POSITIVE };
enum status { DEAD, ELSEWHERE, ON_HEAP };
enum relation { APART, SHARES, HOLDS };
enum { QUESTION = 0xffff, IS_GLOBAL = 0x80, NO_OBJECT = 0xff, OBJECTS = 64, ARGUMENTS = 24, BLOCKS = 512, DEPTH = 4 };

/* The generated thunks declare the same. */
union slot {
    long long number;
    double real;
    void *pointer;
};
typedef void thunk(union slot *arguments, union slot *result);
typedef void callback(void);

struct object {
    void *pointer;
    /* A bit for each object without which this one cannot be used. */
    uint64_t needs;
    /* Another object holds it, so the program may neither free it nor give it away. */
    int is_lent;
};

/* An object that the current call takes, or makes. */
struct use {
    unsigned id, access;
    /* For a new one: where the call leaves its address, or else the address itself. */
    void **cell, *pointer;
};

static const uint8_t *code, *code_end;
static callback *const *callbacks;
static unsigned callback_count;
static struct object objects[OBJECTS];
static void *blocks[BLOCKS], *streams[BLOCKS];
static unsigned block_count, stream_count;
static struct use taken[ARGUMENTS], made[ARGUMENTS + 1];
static unsigned taken_count, made_count;
static int is_over, is_left_out;
/* A call may have changed the library for all later runs in this process. */
static int has_changed_globals;
static union slot result;
/* What a callback that reads has yet to give. */
static const char *feed;
static size_t feed_left;

static const uint8_t *take(size_t size) {
    if ((size_t)(code_end - code) < size) return is_over = 1, NULL;
    code += size;
    return code - size;
}

#define READER(name, type) \
    static uint64_t name(void) { \
        type value = 0; \
        const uint8_t *bytes = take(sizeof value); \
        if (bytes) __builtin_memcpy(&value, bytes, sizeof value); \
        return FIXED(value); \
    }

READER(take_8, uint8_t)
READER(take_16, uint16_t)
READER(take_32, uint32_t)
READER(take_64, uint64_t)

/* Each block has exactly its size, and lasts to the end of the program, since a callee may keep it. */
static void *new_block(size_t size, int is_zeroed) {
    void *block = block_count < BLOCKS ? is_zeroed ? calloc(1, size) : malloc(size) : NULL;
    if (!block) return is_over = 1, NULL;
    return blocks[block_count++] = block;
}

static void *take_bytes(size_t *size) {
    size_t length = take_32(), padding = take_32();
    const uint8_t *data = take(length);
    void *block = data ? new_block(length + padding, 1) : NULL;
    if (block) memcpy(block, data, length);
    *size = length + padding;
    return block;
}

#ifdef UCSAN_FAST
static int first_descriptor;

static int new_file(const void *contents, size_t size) {
    int descriptor = memfd_create("data", 0);
    if (!first_descriptor) first_descriptor = descriptor;
    is_over |= write(descriptor, contents, size) != (ssize_t)size || lseek(descriptor, 0, SEEK_SET);
    return descriptor;
}

/* A run may end anywhere, so the next one closes its files, and those that the library opened after them. */
static void close_files(void) {
    enum { LONGEST_GAP = 4 };
    for (int descriptor = first_descriptor, gap = 0; first_descriptor > 0 && gap < LONGEST_GAP; descriptor++)
        gap = close(descriptor) ? gap + 1 : 0;
    first_descriptor = 0;
}
#else
int SHARED(_give_file)(const void *contents, size_t size);
int SHARED(_has_opened_given)(void);
#define new_file SHARED(_give_file)
#define close_files()
#endif

static char *path_of(int descriptor) {
    char digits[12], *first = digits + sizeof digits;
    for (*--first = 0; descriptor > 0; descriptor /= 10) *--first = '0' + descriptor % 10;
    size_t folder = sizeof DESCRIPTOR_FOLDER - 1, rest = digits + sizeof digits - first;
    char *path = new_block(folder + rest, 0);
    if (path) memcpy(path, DESCRIPTOR_FOLDER, folder), memcpy(path + folder, first, rest);
    return path;
}

static uint64_t bit(unsigned id) { return (uint64_t)1 << id; }

static int is_there(unsigned id) { return objects[id].pointer && __model_status(objects[id].pointer) != DEAD; }

static int is_usable(unsigned id) {
    for (uint64_t needs = objects[id].needs; needs; needs &= needs - 1)
        if (!is_there(__builtin_ctzll(needs))) return 0;
    return is_there(id);
}

static void *take_object(void) {
    unsigned id = take_8() % OBJECTS, access = take_8();
    is_left_out |= !is_usable(id) || (access & MUST_OWN && objects[id].is_lent) || taken_count == ARGUMENTS;
    if (!is_left_out) taken[taken_count++] = (struct use){.id = id, .access = access};
    return objects[id].pointer;
}

static void expect(unsigned id, void **cell, void *pointer) {
    if (id < OBJECTS && made_count <= ARGUMENTS) made[made_count++] = (struct use){.id = id, .cell = cell, .pointer = pointer};
}

static void take_values(union slot *values, size_t *sizes, unsigned count, unsigned depth);

static void *take_members(enum tag tag, unsigned depth) {
    union slot values[ARGUMENTS];
    size_t sizes[ARGUMENTS];
    unsigned count = take_8();
    char *block = new_block(tag == LIST ? (count + 1) * sizeof(void *) : take_32(), 1);
    take_values(values, sizes, count, depth + 1);
    for (unsigned i = 0; i < count && !is_over; i++) {
        size_t offset = tag == LIST ? i * sizeof(void *) : take_32(), width = tag == LIST ? sizeof(void *) : take_8();
        memcpy(block + offset, values + i, width < sizeof *values ? width : sizeof *values);
    }
    return block;
}

static void take_value(union slot *value, size_t *size, enum tag tag, unsigned depth) {
    switch (tag) {
    case NUMBER: {
        const uint8_t *bytes = take(sizeof value->number);
        if (bytes) __builtin_memcpy(&value->number, bytes, sizeof value->number);
        break;
    }
    case CONSTANT: value->number = take_64(); break;
    case NOTHING: value->pointer = NULL; break;
    case BYTES: value->pointer = take_bytes(size); break;
    case STREAM: {
        void *contents = take_bytes(size);
        value->pointer = contents ? fmemopen(contents, *size, "r") : NULL;
        is_over |= !value->pointer;
        if (!is_over) streams[stream_count++] = value->pointer;
        break;
    }
    case CELL: {
        size_t width = take_8();
        const uint64_t number = take_64();
        value->pointer = new_block(width, 1);
        if (!is_over) memcpy(value->pointer, &number, width < sizeof number ? width : sizeof number);
        break;
    }
    case LIST:
    case RECORD: value->pointer = take_members(tag, depth); break;
    case OBJECT: value->pointer = take_object(); break;
    case OUT:
        value->pointer = new_block(sizeof(void *), 1);
        expect(take_8(), value->pointer, NULL);
        break;
    case FRESH: {
        unsigned id = take_8(), is_zeroed = take_8();
        value->pointer = new_block(take_32(), is_zeroed);
        expect(id, NULL, value->pointer);
        break;
    }
    case DESCRIPTOR:
    case PATH: {
        void *contents = take_bytes(size);
        value->number = contents ? new_file(contents, *size) : -1;
        if (tag == PATH) value->pointer = path_of(value->number);
        break;
    }
    case FEED: feed = take_bytes(&feed_left); __attribute__((fallthrough));
    case CALLBACK: {
        unsigned index = take_16();
        value->pointer = index < callback_count ? (void *)callbacks[index] : NULL;
        break;
    }
    default: is_over = 1;
    }
}

static void take_values(union slot *values, size_t *sizes, unsigned count, unsigned depth) {
    is_over |= count > ARGUMENTS || depth > DEPTH;
    for (unsigned i = 0; i < count && !is_over; i++) {
        enum tag tag = take_8();
        sizes[i] = 0;
        if (tag == END) {
            unsigned start = take_8();
            is_over |= start >= i;
            if (!is_over) values[i].pointer = (char *)values[start].pointer + sizes[start];
        } else {
            take_value(values + i, sizes + i, tag, depth);
        }
    }
}

/* To give an object to one that it holds, or to itself, would make a cycle. */
static int would_make_a_cycle(void) {
    for (struct use *kept = taken; kept < taken + taken_count; kept++) {
        if (!(kept->access & IS_KEPT)) continue;
        for (struct use *other = taken; other < taken + taken_count; other++) {
            const struct object *keeper = objects + other->id;
            if (other != kept && (keeper->pointer == objects[kept->id].pointer || keeper->needs & bit(kept->id))) return 1;
        }
    }
    return 0;
}

static void depend(unsigned id, unsigned on, int is_lent) {
    objects[id].needs |= bit(on) | objects[on].needs;
    objects[id].is_lent |= is_lent;
}

static void forget(unsigned id) {
    const void *pointer = objects[id].pointer;
    for (struct object *alias = objects; alias < objects + OBJECTS; alias++)
        if (alias->pointer == pointer) alias->pointer = NULL;
}

/* Whether `holder` has come to hold an object that the program owned. */
static int has_taken(unsigned holder, unsigned id) {
    if (objects[id].is_lent || objects[holder].needs & bit(id)) return 0;
    enum relation relation = __model_relation(objects[holder].pointer, objects[id].pointer);
    if (relation == SHARES) depend(holder, id, 0);
    if (relation == HOLDS) depend(id, holder, 1);
    return relation == HOLDS;
}

static void settle_taken(void) {
    for (struct use *use = taken; use < taken + taken_count; use++) {
        /* The call has freed what its holder knows nothing of, so the holder is damaged. */
        is_over |= taken_count == 1 && objects[use->id].is_lent && !is_there(use->id);
        if (use->access & ENDS) forget(use->id);
    }
    for (struct use *first = taken; first < taken + taken_count; first++) {
        for (struct use *second = first + 1; second < taken + taken_count; second++) {
            if (!((first->access | second->access) & CHANGES) || !is_there(first->id) || !is_there(second->id)) continue;
            if (objects[first->id].pointer == objects[second->id].pointer) continue;
            if (!has_taken(first->id, second->id)) has_taken(second->id, first->id);
        }
    }
}

/* A new object belongs to the program, unless one that the call took holds it. */
static void settle_made(const struct use *use) {
    void *pointer = use->cell ? *use->cell : use->pointer;
    if (!pointer) return;
    objects[use->id] = (struct object){.pointer = pointer, .is_lent = __model_status(pointer) == ELSEWHERE};
    uint64_t related = 0;
    for (struct use *other = taken; other < taken + taken_count; other++) related |= bit(other->id) | objects[other->id].needs;
    for (; related; related &= related - 1) {
        unsigned other = __builtin_ctzll(related);
        if (other == use->id || !is_there(other)) continue;
        enum relation relation = __model_relation(objects[other].pointer, pointer);
        if (relation != APART) depend(use->id, other, relation == HOLDS && use->cell);
    }
}

static int has_failed(enum failure failure) {
    switch (failure) {
    case IF_NEGATIVE: return FIXED(result.number < 0);
    case IF_NONZERO: return FIXED(result.number != 0);
    case UNLESS_POSITIVE: return FIXED(result.number <= 0);
    default: return 0;
    }
}

static void make_call(thunk *function) {
    union slot values[ARGUMENTS];
    size_t sizes[ARGUMENTS];
    unsigned id = take_8(), size = take_32(), failure = take_8(), count = take_8();
    taken_count = made_count = is_left_out = 0;
    take_values(values, sizes, count, 0);
    /* A result that is a struct needs room. */
    result.pointer = size ? new_block(size, 0) : NULL;
    expect(id, size ? NULL : &result.pointer, result.pointer);
    is_left_out |= would_make_a_cycle();
    if (is_over || is_left_out) return;
    has_changed_globals |= failure & IS_GLOBAL;
    for (struct use *use = taken; use < taken + taken_count; use++)
        has_changed_globals |= use->access & CHANGES && __model_status(objects[use->id].pointer) == ELSEWHERE;
    function(values, &result);
    settle_taken();
    if (!has_failed(failure & ~IS_GLOBAL))
        for (unsigned i = 0; i < made_count; i++) settle_made(made + i);
}

/* Tells a probe, by the exit code, how the last call went and what became of one object. */
static void answer(void) {
#ifndef UCSAN_FAST
    unsigned id = take_8() % OBJECTS, size = take_32(), is_written = 0;
    uint8_t *contents = new_block(size, 1);
    if (is_there(id) && contents) __model_peek(contents, objects[id].pointer, size);
    for (unsigned i = 0; i < size && contents; i++) is_written |= FIXED(contents[i]) != 0;
    int is_owned = is_there(id) && !objects[id].is_lent;
    exit(!is_left_out | !has_failed(UNLESS_POSITIVE) << 1 | has_failed(IF_NEGATIVE) << 2 | is_there(id) << 3 | is_owned << 4 |
         is_written << 5 | (objects[id].needs != 0) << 6 | SHARED(_has_opened_given)() << 7);
#endif
}

void MODEL(run_program)(const uint8_t *program, size_t size, thunk *const *thunks, unsigned thunk_count,
                        callback *const *all_callbacks, unsigned all_callback_count) {
#ifndef UCSAN_FAST
    size = __model_concretise_once(size);
#endif
    code = program, code_end = program + size;
    callbacks = all_callbacks, callback_count = all_callback_count;
    block_count = stream_count = is_over = has_changed_globals = 0;
    close_files();
    memset(objects, 0, sizeof objects);
    while (!is_over) {
        unsigned function = take_16();
        if (function == QUESTION) answer();
        if (function == 0 || function > thunk_count) break;
        make_call(thunks[function - 1]);
    }
    while (stream_count--)
        if (__model_status(streams[stream_count]) == ON_HEAP) fclose(streams[stream_count]);
    while (block_count--)
        if (__model_status(blocks[block_count]) != DEAD) free(blocks[block_count]);
#ifdef UCSAN_FAST
    /* The fast tier replaces a process after a run that exits. */
    if (has_changed_globals) exit(0);
#endif
}

/* A callback reads what it is lent. */
void MODEL(read_lent)(const volatile char *bytes, size_t size) {
    if (bytes && size) (void)bytes[0], (void)bytes[size - 1];
}

/* A callback that reads gives the next bytes of its data: a copy in `room`, or else the address of them all. */
size_t MODEL(feed)(void *room, size_t size, const void **lent) {
    if (size > feed_left) size = feed_left;
    if (lent) *lent = feed;
    else memcpy(room, feed, size);
    feed += size, feed_left -= size;
    return size;
}
