//! Checks that a heap block is released by the family of functions that made it.

use crate::abi::{Access, Code, Family, Storage, option};
use crate::cell::Static;
use crate::fault::{self, Attempt};
use crate::objects::{self, Object};

/// A program's own `operator new` or `operator delete` may pair with anything.
static HAS_OWN_OPERATORS: Static<bool> = Static::new(false);

fn block(provenance: u64) -> Option<Object> {
    objects::live(provenance).filter(|object| object.is(Storage::Heap))
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_own_allocator() {
    HAS_OWN_OPERATORS.set(true);
}

#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_made_by(provenance: u64, family: u32) {
    if let Some(block) = block(provenance) {
        block.record().family.set(family as u8);
    }
}

/// `size` is 0 unless the call states it. A pointer that starts no block is left to the release itself.
#[unsafe(no_mangle)]
pub extern "C" fn __ucsan_released_by(
    site: u64,
    address: u64,
    provenance: u64,
    family: u32,
    size: u64,
) {
    let Some(block) = block(provenance).filter(|block| block.base() == address) else {
        return;
    };
    let made_by = block.record().family.get();
    if made_by == Family::Unknown as u8
        || HAS_OWN_OPERATORS.get()
        || !fault::reports(option::LIFETIMES)
    {
        return;
    }
    let is_same_family = made_by == family as u8;
    if !is_same_family || (size != 0 && size != block.size()) {
        // A report takes a length to mean that only the size is wrong.
        let length = if is_same_family { size } else { 0 };
        let attempt = Attempt::new(site, Access::Free, address, length);
        attempt.on(Some(block)).fail(Code::MismatchedFree);
    }
}
