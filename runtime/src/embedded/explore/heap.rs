//! The heap of explored code: one arena, at the same addresses in every run.

use core::cell::Cell;

use super::detail::Kind;
use super::expr::Value;
use super::locate::{self, Pointer};
use super::{errno, inputs, pointees, run, stubs, trace};
use crate::abi::layout::{HEAP, HEAP_SIZE, MAX_ALLOCATION, MAX_LAZY_SIZE};
use crate::abi::{Access, Code, Ending, Op, Storage, option};
use crate::cell::{Area, Static, Table};
use crate::fault::Attempt;
use crate::objects::{self, Lookup, Object};
use crate::{memory, shadow};

const ALIGNMENT: u64 = 16;
/// Until the arena is this full, no address is used twice.
const REUSE_FROM: u64 = HEAP + HEAP_SIZE / 16;

struct Block {
    address: Cell<u64>,
    capacity: Cell<u64>,
    provenance: Cell<u64>,
    /// One more than the index of the next free block of its class.
    next_free: Cell<u32>,
}

/// In order of address.
const BLOCKS: Table<Block> = Table::new(Area::Blocks);
/// For each power of two, one more than the index of a free block that holds that many bytes.
const FREE: Table<Cell<u32>> = Table::new(Area::FreeLists);

static COUNT: Static<u32> = Static::new(0);
static TOP: Static<u64> = Static::new(HEAP);
/// The blocks that outlast runs, and where they end.
static KEPT_COUNT: Static<u32> = Static::new(0);
static KEPT_TOP: Static<u64> = Static::new(HEAP);

pub fn reset() {
    if TOP.get() > REUSE_FROM {
        (0..64).for_each(|class| FREE.at(class).set(0));
    }
    let start = KEPT_TOP.get();
    shadow::wipe(start, TOP.replace(start) - start);
    COUNT.set(KEPT_COUNT.get());
}

/// Makes the blocks so far outlast runs. Those that are free are not used again.
pub fn keep_all() {
    KEPT_COUNT.set(COUNT.get());
    KEPT_TOP.set(TOP.get());
    reset();
}

pub fn holds(address: u64) -> bool {
    address.wrapping_sub(HEAP) < HEAP_SIZE
}

pub fn is_of_this_run(address: u64) -> bool {
    (KEPT_TOP.get()..TOP.get()).contains(&address)
}

fn block_at(address: u64) -> Option<u32> {
    let (mut low, mut high) = (0, COUNT.get());
    while low < high {
        let middle = low.midpoint(high);
        if BLOCKS.at(middle).address.get() <= address {
            low = middle + 1
        } else {
            high = middle
        }
    }
    low.checked_sub(1)
}

/// The provenance of the block, alive or not, that holds an address in the arena, or 0.
pub fn around(address: u64) -> u64 {
    block_at(address)
        .map(|index| BLOCKS.at(index))
        .filter(|block| address - block.address.get() < block.capacity.get())
        .map_or(0, |block| block.provenance.get())
}

fn take_block(site: u64, size: u64, alignment: u64) -> &'static Block {
    let mut capacity = size.max(1).next_multiple_of(ALIGNMENT);
    if TOP.get() > REUSE_FROM {
        capacity = capacity.next_power_of_two();
        let list = FREE.at(capacity.ilog2());
        if let Some(index) = list.get().checked_sub(1).filter(|_| alignment <= ALIGNMENT) {
            let block = BLOCKS.at(index);
            list.set(block.next_free.get());
            shadow::wipe(block.address.get(), size);
            return block;
        }
    }
    // The gap keeps a pointer just past one block, if it has lost its provenance, out of the next.
    let lowest = TOP.get() + ALIGNMENT;
    let address = if alignment > ALIGNMENT {
        lowest.next_multiple_of(alignment.min(MAX_ALLOCATION))
    } else {
        // A program that needs more alignment than it asked for must not get it by luck.
        lowest | ALIGNMENT
    };
    if address + capacity > HEAP + HEAP_SIZE || COUNT.get() > 1 << 20 {
        run::taint();
        run::stop(Code::ObjectTooLarge, site);
    }
    TOP.set(address + capacity);
    let block = BLOCKS.at(COUNT.increment());
    block.address.set(address);
    block.capacity.set(capacity);
    block
}

/// Makes an object of at most `MAX_ALLOCATION` bytes, all zero, which count as initialised or not.
pub fn create(site: u64, size: Value, alignment: u64, initialised: bool) -> Object {
    create_at(site, size, alignment, 0, initialised)
}

/// The same, `offset` bytes after an aligned address.
pub fn create_at(site: u64, size: Value, alignment: u64, offset: u64, initialised: bool) -> Object {
    let block = take_block(site, size.get() + offset, alignment);
    let address = block.address.get() + offset;
    let object = objects::create(Storage::Heap, site, address, size.get());
    block.provenance.set(object.provenance());
    object.set_size(size);
    run::remember_stack(&object.detail().created, site);
    if !initialised {
        object.detail().parts.start(object);
    }
    object
}

/// Ends the run where an allocation is too large, for the allocators that never return null.
pub fn end_if_too_large(site: u64, size: Value) {
    if !trace::choose(site, size.with(Op::Ule, MAX_ALLOCATION), 3) {
        run::end(Ending::Returned, 0, site);
    }
}

/// Whether an allocation of `count` times `size` bytes succeeds.
pub fn succeeds(site: u64, count: Value, size: Value) -> bool {
    let (varying, fixed) = if count.label == 0 {
        (size, count)
    } else {
        (count, size)
    };
    let fits = match fixed.label {
        _ if varying.upper_bound() * fixed.upper_bound() <= MAX_ALLOCATION.into() => Value::TRUE,
        0 => varying.with(Op::Ule, MAX_ALLOCATION / fixed.get().max(1)),
        _ => varying
            .resize(128)
            .binary(Op::Mul, fixed.resize(128))
            .with(Op::Ule, MAX_ALLOCATION),
    };
    let succeeds = trace::choose(site, fits, 3)
        && !(run::has(option::FAIL_ALLOCATIONS)
            && trace::choose(site, stubs::fresh(site, 8).with(Op::Ne, 0), 4));
    if !succeeds {
        errno::set(errno::NO_MEMORY);
    }
    succeeds
}

/// Whether a pointer is null. For input, that is a decision.
pub fn is_null(site: u64, pointer: Pointer) -> bool {
    let value = pointer.value(site);
    if pointer.input(value).is_some() {
        trace::choose(site, value.with(Op::Eq, 0), 5)
    } else {
        pointer.address == 0
    }
}

/// The block that a non-null pointer is the start of. None if it is not, and that checker is off.
pub fn block_of(site: u64, pointer: Pointer) -> Option<Object> {
    run::note_site(site);
    let attempt = |address| Attempt::new(site, Access::Free, address, 0);
    let input = pointer.as_input(site);
    let Some((provenance, address)) = pointer.follow(input) else {
        run::unrealised(attempt(pointer.address), input, false)
    };
    let checked = run::has(option::LIFETIMES);
    let (code, object) = match objects::lookup(provenance) {
        Lookup::Live(object) => {
            // A displaced pointer has to be followed again.
            let known = if address == pointer.address {
                provenance
            } else {
                0
            };
            let pointer = Pointer::new(pointer.address, pointer.label, known);
            let place = pointer.locate(site, Access::Free, 0);
            let whole = object.whole();
            // A lazy object may start before the pointer that it was found by, but not after it.
            let is_lazy = whole.kind() == Kind::Lazy;
            let at_start = place.offset.with(if is_lazy { Op::Sle } else { Op::Eq }, 0);
            if (whole.is(Storage::Heap) || whole.is(Storage::Input))
                && trace::check(site, at_start, checked.then_some(Code::InvalidFree))
            {
                return Some(whole);
            }
            (Code::InvalidFree, Some(whole))
        }
        Lookup::Dead(Some(object)) if object.is(Storage::Stack) => {
            (Code::InvalidFree, Some(object))
        }
        Lookup::Dead(object) => (Code::DoubleFree, object),
        // Native code may have allocated it before the run.
        Lookup::Unknown if !holds(address) && address >> 32 != 0 && address >> 40 != HEAP >> 40 => {
            return None;
        }
        Lookup::Unknown => (Code::InvalidFree, None),
    };
    if checked {
        attempt(address).on(object).fail(code);
    }
    None
}

pub fn destroy(site: u64, object: Object) {
    if (HEAP..KEPT_TOP.get()).contains(&object.base()) {
        // Only a new process can bring back a block of the set-up.
        run::taint();
    }
    object.detail().marked.set(true);
    if !run::has(option::LIFETIMES) {
        return;
    }
    run::remember_stack(&object.detail().ended, site);
    object.kill(site);
    object.release();
    if TOP.get() > REUSE_FROM
        && object.is(Storage::Heap)
        && let Some(index) = block_at(object.base())
    {
        let block = BLOCKS.at(index);
        let list = FREE.at(block.capacity.get().ilog2());
        block.next_free.set(list.replace(index + 1));
    }
}

pub fn free(site: u64, pointer: Pointer) {
    if !is_null(site, pointer)
        && let Some(object) = block_of(site, pointer)
    {
        destroy(site, object);
    }
}

/// As the C library's: a size of zero frees the block and gives null.
pub fn reallocate(site: u64, pointer: Pointer, size: Value) -> Option<Object> {
    let null = is_null(site, pointer);
    let old = if null { None } else { block_of(site, pointer) };
    let mut new = None;
    if null || !trace::choose(site, size.with(Op::Eq, 0), 6) {
        if !succeeds(site, Value::word(1), size) {
            return None;
        }
        new = Some(create(site, size, ALIGNMENT, false));
    }
    if let (Some(old), Some(new)) = (old, new) {
        locate::wake(site, old);
        let (first, room) = pointees::room(old);
        let available = match old.kind() {
            Kind::Lazy => (first + room as i64).clamp(0, MAX_LAZY_SIZE as i64) as u64,
            _ if old.is(Storage::Input) => old.size().min(room),
            _ => old.size(),
        };
        let length = available.min(size.get());
        old.cover(old.base(), length);
        new.cover(new.base(), length);
        inputs::materialise(old, old.base(), length);
        memory::copy(new.base(), old.base(), length);
    }
    if let Some(old) = old {
        destroy(site, old);
    }
    new
}

/// What `malloc` and its kin do when native code calls them during a run.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_native_allocate(size: u64, alignment: u64) -> u64 {
    // Native code may keep the block where no reset can reach.
    run::taint();
    if size > MAX_ALLOCATION {
        return 0;
    }
    let object = create(run::current_site(), Value::word(size), alignment, true);
    object.detail().kind.set(Kind::Native);
    object.base()
}

/// Frees a block of the arena for native code, moving its bytes to `to` first unless that is null.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_native_free(address: u64, to: u64, size: u64) {
    let site = run::current_site();
    if let Some(old) = block_of(site, Pointer::new(address, 0, 0)) {
        if to != 0 {
            memory::copy(to, address, size.min(old.size()));
        }
        destroy(site, old);
    }
}

/// The size of the object that starts at an address, or -1 if the C library's allocator owns it.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_native_size(address: u64) -> i64 {
    if address >> 40 != HEAP >> 40 {
        return -1;
    }
    objects::live(locate::provenance_at(address)).map_or(0, |object| object.size() as i64)
}
