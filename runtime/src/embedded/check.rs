//! The hooks of a whole program with the checkers alone. Every error ends the process.

use crate::abi::layout::NULL_LIMIT;
use crate::abi::{Access, Code, Storage};
use crate::cell::Lock;
use crate::fault::{self, Attempt};
use crate::objects::{self, Lookup};
use crate::{shadow, undefined};

#[unsafe(no_mangle)]
extern "C" fn __ucsan_narrow(
    provenance: u64,
    start: u64,
    _label: u32,
    size: u64,
    offset: u64,
) -> u64 {
    let _lock = Lock::take();
    objects::narrow(provenance, start, 0, size, offset)
}

/// Reports an access that failed its inline check.
#[unsafe(no_mangle)]
#[cold]
extern "C" fn __ucsan_bad_access(
    site: u64,
    address: u64,
    provenance: u64,
    length: u64,
    access: u8,
) -> ! {
    let (code, object) = match objects::lookup(provenance) {
        Lookup::Unknown if address < NULL_LIMIT => (Code::NullDereference, None),
        Lookup::Unknown => (Code::OutOfBounds, None),
        Lookup::Live(object) => (Code::OutOfBounds, Some(object)),
        Lookup::Dead(object) => (Code::UseAfterFree, object),
    };
    let access = Access::from_number(access).unwrap_or(Access::Read);
    Attempt {
        site,
        access,
        address,
        length,
        object,
    }
    .fail(code)
}

/// How many bytes from `address` the pointer may touch.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_room(address: u64, provenance: u64) -> u64 {
    let bounds = match objects::lookup(provenance) {
        Lookup::Unknown => objects::Object(0).bounds().get(),
        Lookup::Live(object) => object.bounds().get(),
        Lookup::Dead(_) => return 0,
    };
    if address < bounds.low {
        0
    } else {
        bounds.high.saturating_sub(address)
    }
}

/// Checks an access of any length. One of no bytes is always legal.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_check(site: u64, address: u64, provenance: u64, length: u64, access: u8) {
    if length > __ucsan_room(address, provenance) {
        __ucsan_bad_access(site, address, provenance, length, access);
    }
}

/// Moves the shadows of a checked range, before the bytes move.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_copy_shadows(to: u64, from: u64, length: u64) {
    shadow::copy(to, from, length);
}

/// A value that a branch or an address depends on.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_use(site: u64, label: u32) {
    undefined::used(site, label);
}

/// A division that would trap: by zero, or else of the least number by -1.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_bad_division(site: u64, by_zero: u32) -> ! {
    fault::stop(
        if by_zero != 0 {
            Code::DivisionByZero
        } else {
            Code::DivisionOverflow
        },
        site,
    )
}

/// Makes an object of a block from the C library's allocator, and returns its provenance.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_heap_begin(site: u64, address: u64, size: u64, initialised: u32) -> u64 {
    objects::start();
    let _lock = Lock::take();
    let provenance = objects::create(Storage::Heap, site, address, size).provenance();
    // The shadow of the allocator's own header finds the object when native code frees the block.
    shadow::set_provenance(address - 8, address, provenance);
    shadow::set_states(
        address,
        size,
        if initialised != 0 {
            shadow::PLAIN
        } else {
            shadow::UNINITIALISED
        },
    );
    provenance
}

/// Checks a non-null pointer that is about to be freed, ends its object and returns its size.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_heap_end(site: u64, address: u64, provenance: u64) -> u64 {
    objects::start();
    let _lock = Lock::take();
    let provenance = if provenance != 0 {
        provenance
    } else {
        shadow::provenance(address.wrapping_sub(8), address)
    };
    let (code, object) = match objects::lookup(provenance) {
        Lookup::Live(found) => {
            let object = found.whole();
            if object.is(Storage::Heap) && object.base() == address {
                shadow::set_states(address, object.size(), shadow::PLAIN);
                object.kill(site);
                object.release();
                return object.size();
            }
            (Code::InvalidFree, Some(object))
        }
        Lookup::Dead(Some(object)) if !object.is(Storage::Heap) => {
            (Code::InvalidFree, Some(object))
        }
        Lookup::Dead(object) => (Code::DoubleFree, object),
        Lookup::Unknown => (Code::InvalidFree, None),
    };
    Attempt {
        site,
        access: Access::Free,
        address,
        length: 0,
        object,
    }
    .fail(code)
}
