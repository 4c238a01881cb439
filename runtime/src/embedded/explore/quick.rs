//! The usual load and store: in bounds, and of a concrete value.
//!
//! Explored code is compiled without optimisation, where this test would take more instructions than
//! the call does, and most of the time to compile.

use super::access::{__ucsan_load, __ucsan_store, ALIGNED};
use super::run;
use crate::abi::POINTER_WIDTH;
use crate::objects::Object;
use crate::{shadow, thread};

#[inline(always)]
fn is_allowed(address: u64, label: u32, provenance: u64, bytes: u64, width: u32) -> bool {
    let bounds = Object::of(provenance).bounds().get();
    bounds.provenance == provenance
        && bounds.label == label
        && (width & ALIGNED == 0 || address.is_multiple_of(bytes))
        && address >= bounds.low
        && address
            .checked_add(bytes)
            .is_some_and(|end| end <= bounds.high)
}

macro_rules! accesses {
    ($($load:ident $store:ident $bytes:literal $width:expr;)*) => {$(
        #[cfg_attr(explore, unsafe(no_mangle))]
        extern "C" fn $load(site: u64, address: u64, label: u32, provenance: u64) -> u64 {
            if is_allowed(address, label, provenance, $bytes, $width)
                && shadow::states::<$bytes>(address).get() == [shadow::PLAIN; $bytes] {
                thread::loaded().set(0);
                return address;
            }
            __ucsan_load(site, address, label, provenance, $width)
        }

        #[cfg_attr(explore, unsafe(no_mangle))]
        extern "C" fn $store(site: u64, address: u64, label: u32, provenance: u64, value_label: u32, value: u64) -> u64 {
            if value_label == 0 && is_allowed(address, label, provenance, $bytes, $width) {
                // The memory may be read-only, and then the signal belongs to this site.
                run::note_site(site);
                shadow::states(address).set([shadow::PLAIN; $bytes]);
                return address;
            }
            __ucsan_store(site, address, label, provenance, $width, value_label, value)
        }
    )*};
}

accesses! {
    __ucsan_load_8 __ucsan_store_8 1 8;
    __ucsan_load_16 __ucsan_store_16 2 16;
    __ucsan_load_32 __ucsan_store_32 4 32;
    __ucsan_load_64 __ucsan_store_64 8 64;
    __ucsan_load_pointer __ucsan_store_pointer 8 64 | POINTER_WIDTH;
    __ucsan_load_aligned_16 __ucsan_store_aligned_16 2 16 | ALIGNED;
    __ucsan_load_aligned_32 __ucsan_store_aligned_32 4 32 | ALIGNED;
    __ucsan_load_aligned_64 __ucsan_store_aligned_64 8 64 | ALIGNED;
    __ucsan_load_aligned_pointer __ucsan_store_aligned_pointer 8 64 | POINTER_WIDTH | ALIGNED;
}
