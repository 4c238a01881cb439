//! With the checkers alone: the objects of the blocks that the C library's allocator hands out.

use crate::abi::{Access, Code, Storage, c};
use crate::cell::Lock;
use crate::fault::Attempt;
use crate::objects::{self, Lookup, Object};
use crate::shadow;

/// The shadow of the allocator's own header finds the object when native code names the block.
fn header(address: u64) -> u64 {
    address.wrapping_sub(8)
}

fn begin(site: u64, address: u64, size: u64) -> u64 {
    let provenance = objects::create(Storage::Heap, site, address, size).provenance();
    shadow::set_provenance(header(address), address, provenance);
    provenance
}

/// The live block that a pointer may free. Anything else is an error.
fn block(site: u64, address: u64, mut provenance: u64) -> Object {
    if provenance == 0 {
        provenance = shadow::provenance(header(address), address);
    }
    let (code, object) = match objects::lookup(provenance) {
        Lookup::Live(found) if starts_block(found.whole(), address) => return found.whole(),
        Lookup::Live(found) => (Code::InvalidFree, Some(found.whole())),
        Lookup::Dead(Some(object)) if !object.is(Storage::Heap) => {
            (Code::InvalidFree, Some(object))
        }
        Lookup::Dead(object) => (Code::DoubleFree, object),
        Lookup::Unknown => (Code::InvalidFree, None),
    };
    Attempt::new(site, Access::Free, address, 0)
        .on(object)
        .fail(code)
}

fn starts_block(object: Object, address: u64) -> bool {
    object.is(Storage::Heap) && object.base() == address
}

/// Ends a block's object, and the states of all but its first `kept` bytes. Returns its size.
fn end(site: u64, object: Object, kept: u64) -> u64 {
    let kept = kept.min(object.size());
    shadow::set_states(object.base() + kept, object.size() - kept, shadow::PLAIN);
    object.kill(site);
    object.release();
    object.size()
}

/// Makes an object of a new block, and returns its provenance.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_heap_begin(site: u64, address: u64, size: u64, initialised: u32) -> u64 {
    objects::start();
    let _lock = Lock::take();
    shadow::set_initialised(address, size, initialised != 0);
    begin(site, address, size)
}

/// Checks a non-null pointer that is about to be freed, ends its object and returns its size.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_heap_end(site: u64, address: u64, provenance: u64) -> u64 {
    objects::start();
    let _lock = Lock::take();
    end(site, block(site, address, provenance), 0)
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_heap_size(site: u64, address: u64, provenance: u64) -> u64 {
    objects::start();
    let _lock = Lock::take();
    block(site, address, provenance).size()
}

/// Makes a new object of a block that stays where it is.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_heap_resize(site: u64, address: u64, provenance: u64, size: u64) -> u64 {
    let _lock = Lock::take();
    end(site, block(site, address, provenance), size);
    begin(site, address, size)
}

/// The provenance of the live block that starts at an address, or 0.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_native_result(address: u64) -> u64 {
    let object = objects::live(shadow::provenance(header(address), address));
    object
        .filter(|&object| starts_block(object, address))
        .map_or(0, Object::provenance)
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_next_block(slot: &mut u32, found: &mut c::ucsan_fault) -> u32 {
    let _lock = Lock::take();
    let is_block = |object: &Object| object.provenance() != 0 && object.is(Storage::Heap);
    let Some(object) = objects::from_slot(*slot).find(is_block) else {
        return 0;
    };
    *slot = object.0 + 1;
    (found.address, found.size, found.created) =
        (object.base(), object.size(), object.record().created.get());
    1
}
