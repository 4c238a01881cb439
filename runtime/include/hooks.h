/* What instrumented code calls. It tests inline whether all is concrete and in bounds, and comes
   here only when it is not.

   Every scalar has a label (0: concrete and initialised), and a pointer or 64-bit integer also has
   a provenance (0: unknown). A width counts bits, and has POINTER_WIDTH or-ed in for a pointer.
   A value narrower than its parameter is zero-extended. */
#ifndef UCSAN_HOOKS_H
#define UCSAN_HOOKS_H

#include "abi.h"

typedef uint64_t site_t, address_t, provenance_t;
typedef uint32_t label_t;
__extension__ typedef unsigned __int128 wide_t;

/* Each unit's two constructors, of priority 1 and 2. */
void __ucsan_register(struct ucsan_unit *, uint32_t reads_states);
void __ucsan_resolve(const struct ucsan_unit *);

/* Locals whose address is used. */
provenance_t __ucsan_thread_local(site_t, address_t, uint64_t size, provenance_t *known); /* with the checkers alone */
provenance_t __ucsan_local(site_t, address_t, uint64_t size, label_t size_label, provenance_t previous);
provenance_t __ucsan_local_copy(site_t, address_t, uint64_t size, address_t source);
void __ucsan_local_end(site_t, provenance_t);
void __ucsan_leave(site_t, uint64_t keep);
void __ucsan_unwind(site_t, uint64_t keep, address_t stack_pointer);
void __ucsan_variadic(void *list, uint32_t named, uint32_t known);

/* Provenance. `start` is the address of an array field, `offset` its place in its struct. */
provenance_t __ucsan_narrow(provenance_t, address_t start, label_t, uint64_t size, uint64_t offset);
provenance_t __ucsan_widen(provenance_t, address_t from, address_t to);
provenance_t __ucsan_from_integer(provenance_t, address_t);

/* The labels of results. A constant offset from a pointer leaves its label as it is. */
label_t __ucsan_operation(uint32_t packed, label_t, uint64_t a, label_t, uint64_t b, uint64_t result);
label_t __ucsan_operation_wide(uint32_t packed, label_t, wide_t a, label_t, wide_t b, wide_t result);
label_t __ucsan_select(uint32_t width, label_t, uint64_t c, label_t, uint64_t a, label_t, uint64_t b);
label_t __ucsan_select_wide(uint32_t width, label_t, wide_t c, label_t, wide_t a, label_t, wide_t b);
label_t __ucsan_index(label_t, address_t base, label_t, uint64_t index, uint32_t width, uint64_t scale);
label_t __ucsan_freeze(label_t);
void __ucsan_unmodelled(site_t, label_t);

/* The shadows of memory that has been checked. Both come before the program's own access. */
label_t __ucsan_label_at(address_t, uint32_t width);
void __ucsan_set_label(address_t, uint32_t width, label_t, uint64_t value);
void __ucsan_set_initialised(address_t, uint64_t length, uint32_t initialised);

/* After `operator new` and before `operator delete`. `family` is a `Family`, and `size` is 0 unless
   the call states it. A unit that defines one of these operators turns the comparison off. */
void __ucsan_made_by(provenance_t, uint32_t family);
void __ucsan_released_by(site_t, address_t, provenance_t, uint32_t family, uint64_t size);
void __ucsan_own_allocator(void);

/* `va_arg` has met UCSAN_ABSENT. */
void __ucsan_missing_argument(site_t);

/* With the checkers alone. */
_Noreturn void __ucsan_overlap(site_t, address_t to, provenance_t, uint64_t length);
_Noreturn void __ucsan_misaligned(site_t, address_t, provenance_t, uint64_t length, uint32_t access);

_Noreturn void __ucsan_bad_access(site_t, address_t, provenance_t, uint64_t length, uint8_t access);
_Noreturn void __ucsan_bad_division(site_t, uint32_t by_zero);
uint64_t __ucsan_room(address_t, provenance_t);
void __ucsan_check(site_t, address_t, provenance_t, uint64_t length, uint8_t access);
void __ucsan_copy_shadows(address_t to, address_t from, uint64_t length);
void __ucsan_use(site_t, label_t);
provenance_t __ucsan_heap_begin(site_t, address_t, uint64_t size, uint32_t initialised);
uint64_t __ucsan_heap_end(site_t, address_t, provenance_t);
/* After a call that turns out to have gone to native code: for each pointer argument, which gives
   the provenance of `result` if that points into the same object and else `found`; and before those,
   for a pointer result, which gives the provenance of the heap block that starts there. */
provenance_t __ucsan_native_argument(address_t, provenance_t, address_t result, provenance_t found);
provenance_t __ucsan_native_result(address_t);

/* For exploration. */

/* These return the address at which the program then makes its access, and reads or writes
   the provenance shadow. It differs from the pointer where the path demands a particular value.

   A load or store of up to 64 bits has one hook, and a load's label is left in `ucsan_thread.loaded`.
   The forms that end in _8, _16, _32, _64 or _pointer take no width, and return at once if
   `ucsan_bounds` allows the access and all is concrete. Those with _aligned before that ending also
   require a multiple of their size. Any other access asks for its range and then for the label of
   each scalar in it. */
address_t __ucsan_load(site_t, address_t, label_t, provenance_t, uint32_t width);
address_t __ucsan_store(site_t, address_t, label_t, provenance_t, uint32_t width, label_t, uint64_t value);
address_t __ucsan_load_8(site_t, address_t, label_t, provenance_t);
address_t __ucsan_store_8(site_t, address_t, label_t, provenance_t, label_t, uint64_t value);
address_t __ucsan_range(site_t, address_t, label_t, provenance_t, uint64_t length, uint32_t access);

/* These do all the work of `memmove` and `memset`. The length is a 64-bit value. `__ucsan_copy_apart`
   is `memcpy`, and takes the same arguments as `__ucsan_copy`. */
void __ucsan_copy(site_t, address_t to, label_t, provenance_t, address_t from, label_t, provenance_t,
                  uint64_t length, label_t);
void __ucsan_fill(site_t, address_t, label_t, provenance_t, uint32_t byte, label_t, uint64_t length, label_t);

/* `covered` is a byte of the unit's for this side, which the hook may set. It is called if that byte
   is zero or the label is not. */
void __ucsan_branch(site_t, label_t, uint32_t taken, uint8_t *covered);
/* A switch has the consecutive sites `first + target`, one for each target but the default, which
   counts as the target after the last. The first hook comes before a switch on a labelled value,
   the second on each edge whose byte is zero. */
void __ucsan_switch(site_t first, label_t, wide_t value, uint32_t width, const struct ucsan_case *, uint32_t count);
void __ucsan_switch_edge(site_t first, uint32_t target, uint32_t targets, uint8_t *covered);
/* After a labelled branch or switch that can leave the loop or steers such a test, once for each
   loop concerned. `step` is a `LoopStep`. */
void __ucsan_loop(site_t, struct ucsan_loop *, uint32_t step);
/* A `select` between pointers, on a labelled condition. The result has the chosen one's shadows. */
void __ucsan_choose(site_t, label_t, uint32_t taken);
/* A labelled 64-bit value that the program needs as a constant, such as a computed jump's target. */
void __ucsan_concretise(site_t, label_t, uint64_t value);
/* Before a division that would trap, or whose divisor is labelled, or whose dividend is while it
   is signed and the divisor is -1. */
void __ucsan_divide(site_t, uint32_t is_signed, uint32_t width, label_t, wide_t a, label_t, wide_t b);
_Noreturn void __ucsan_unreachable(site_t);
_Noreturn void __ucsan_trap(site_t);

/* After the check of an access that faults unless it is aligned. */
void __ucsan_aligned(site_t, address_t, label_t, provenance_t, uint64_t length, uint32_t access, uint64_t alignment);
/* How many bytes to take from the stack for a local of variable size. */
uint64_t __ucsan_stack_room(uint64_t size);
/* `va_arg` is about to read `address`, through a list whose saved registers are at `registers`. */
void __ucsan_next_argument(site_t, address_t registers, address_t, uint32_t is_model);
/* The scalar that the outermost function returns, once its locals have ended. */
void __ucsan_result(site_t, label_t, uint32_t width, uint32_t may_be_struct, address_t, provenance_t);
/* One scalar of a struct that it returns in several registers, at this offset in the struct. */
void __ucsan_result_part(label_t, uint32_t width, uint64_t offset);
/* A byte that has a label, or is above 1, is loaded as a `bool`. */
void __ucsan_bool(site_t, label_t, uint32_t byte);
/* The same for a C++ enum that holds values up to `most`. */
void __ucsan_enum(site_t, label_t, uint32_t value, uint32_t most);
/* Before a call through a pointer. `type_hash` is as in `ucsan_function`. */
void __ucsan_indirect_call(site_t, const void *callee, uint64_t type_hash);
/* A scalar is at an address that lacks the alignment of its type, which is 16 or more. */
void __ucsan_under_aligned(site_t, provenance_t);
/* Before a call that passes a value of which no bit is initialised. */
void __ucsan_uninitialised_argument(site_t);
/* A float is converted to an integer type, which `fits` says can hold it. */
void __ucsan_converted(site_t, label_t, uint32_t fits);
/* A virtual call or a `static_cast` takes an object to be of a class. `name` is the `hash_name` of
   that class's name in its `type_info`, or 0 if it has none that other units know. */
void __ucsan_class(site_t, address_t, provenance_t, uint64_t name, uint32_t is_cast);
/* The destructor of an object of `size` bytes returns. */
void __ucsan_destroyed(address_t, provenance_t, uint64_t size);
/* The path has come to something that is not checked, which the site names. */
void __ucsan_unchecked(site_t);

/* Before every call, with `ucsan_thread.arguments` filled in. `depth` is `ucsan_thread.depth` as the
   caller found it on entry, and the caller stores it back after the call, also when that unwinds.
   The caller calls what this returns in place of `callee`, with the same arguments, and takes the
   shadows in `ucsan_thread.results` if `ucsan_thread.returner` is then that same address. */
const void *__ucsan_call(site_t, const void *callee, label_t, const uint64_t *signature, uint64_t depth);

#endif
