//! With the checkers alone: the objects of memory that no unit lists and no allocator hands out.

use crate::abi::Storage;
use crate::cell::Lock;
use crate::objects::{self, Object};

fn region(provenance: u64) -> Option<Object> {
    objects::live(provenance).filter(|object| object.is(Storage::Region))
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_region_begin(site: u64, address: u64, size: u64) -> u64 {
    objects::start();
    let _lock = Lock::take();
    objects::create(Storage::Region, site, address, size).provenance()
}

/// The size of the live region that starts at an address, or 0.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_region_size(address: u64, provenance: u64) -> u64 {
    let found = region(provenance).filter(|region| region.base() == address);
    found.map_or(0, Object::size)
}

/// Lets the pointers into a region reach at least as far as `end`.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_region_extend(provenance: u64, end: u64) {
    let _lock = Lock::take();
    if let Some(region) = region(provenance).filter(|own| end > own.base() + own.size()) {
        region.record().size.set(end - region.base());
        region.allow(region.base(), end, 0);
    }
}

#[unsafe(no_mangle)]
extern "C" fn __ucsan_region_end(site: u64, provenance: u64) {
    let _lock = Lock::take();
    if let Some(region) = region(provenance) {
        region.kill(site);
        region.release();
    }
}

/// The provenance of this thread's copy of a variable. `known`, which is thread-local too, remembers it.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_thread_local(site: u64, address: u64, size: u64, known: &mut u64) -> u64 {
    if objects::live(*known).is_none() {
        let _lock = Lock::take();
        *known = objects::create(Storage::Global, site, address, size).provenance();
    }
    *known
}

/// Makes an object of a table of the C library's, and returns its provenance.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_library_table(address: u64, size: u64) -> u64 {
    let _lock = Lock::take();
    objects::create(Storage::Global, 0, address, size).provenance()
}
