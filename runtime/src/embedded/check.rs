//! The hooks of a whole program with the checkers alone. Every error ends the process.

use crate::abi::layout::{self, NULL_LIMIT};
use crate::abi::{Access, Code};
use crate::cell::Lock;
use crate::fault::{self, Attempt};
use crate::objects::{self, Lookup};
use crate::{shadow, sys, undefined};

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
    Attempt::new(site, access, address, length)
        .on(object)
        .fail(code)
}

#[unsafe(no_mangle)]
#[cold]
extern "C" fn __ucsan_overlap(site: u64, to: u64, provenance: u64, length: u64) -> ! {
    let attempt = Attempt::new(site, Access::Write, to, length);
    attempt
        .on(objects::live(provenance))
        .fail(Code::OverlappingCopy)
}

#[unsafe(no_mangle)]
#[cold]
extern "C" fn __ucsan_misaligned(
    site: u64,
    address: u64,
    provenance: u64,
    length: u64,
    access: u32,
) -> ! {
    let access = Access::from_number(access as u8).unwrap_or(Access::Read);
    let attempt = Attempt::new(site, access, address, length);
    attempt.on(objects::live(provenance)).fail(Code::Misaligned)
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
    if by_zero != 0 {
        fault::stop(Code::DivisionByZero, site)
    }
    fault::stop(Code::DivisionOverflow, site)
}

/// Bytes that native code is about to branch on.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_use_range(site: u64, address: u64, length: u64) {
    if shadow::has_states() && !(address..address + length).all(shadow::is_initialised) {
        fault::uninitialised(site);
    }
}

/// The provenance of the pointer that is stored at an address.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_provenance_at(address: u64) -> u64 {
    shadow::provenance_at(address)
}

/// After a pointer has been stored.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_set_provenance(address: u64, provenance: u64) {
    shadow::set_provenance(address, sys::read_word(address), provenance);
}

/// Native code may have written anything behind a pointer that it was given.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_native_argument(
    address: u64,
    provenance: u64,
    result: u64,
    found: u64,
) -> u64 {
    /// How far to look for the places of results.
    const NEAR: u64 = 128;
    let Some(object) = objects::live(provenance) else {
        return found;
    };
    let room = __ucsan_room(address, provenance);
    shadow::set_states(address, room, shadow::PLAIN);
    // It may have put a new block's address where the same address of a freed one was.
    for at in (address..address + room.min(NEAR)).step_by(8) {
        if objects::is_dead(shadow::last_provenance(at)) {
            shadow::set_provenance(at, 0, 0);
        }
    }
    if result.wrapping_sub(object.base()) < object.size() {
        object.provenance()
    } else {
        found
    }
}

/// Takes or releases the runtime's lock, around a `fork` or for good.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_hold_lock(held: u32) {
    if held != 0 {
        core::mem::forget(Lock::take())
    } else {
        Lock::release()
    }
}

#[unsafe(no_mangle)]
static __ucsan_shadow_range: [u64; 2] = [layout::STATES, layout::TABLES_END];
