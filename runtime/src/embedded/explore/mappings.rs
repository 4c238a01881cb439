//! The regions of `mmap`, which are heap blocks of a family of their own.

use super::detail::Kind;
use super::expr::Value;
use super::locate::Pointer;
use super::{heap, trace};
use crate::abi::{Family, Loss};
use crate::objects::{self, Object};

const PAGE: u64 = 4096;

pub fn map(site: u64, size: Value) -> Option<Object> {
    if !heap::succeeds(site, Value::word(1), size) {
        // The kernel would grant far more than the heap holds.
        trace::lose(site, Loss::Model);
        return None;
    }
    let region = heap::create(site, size, PAGE, true);
    region.record().family.set(Family::Mapping as u8);
    // A region is no leak, and what it points to is reachable.
    region.detail().kind.set(Kind::Native);
    Some(region)
}

/// An object has no holes, so only a whole region can end.
pub fn unmap(site: u64, start: Pointer, size: Value) {
    let is_whole = |region: &Object| {
        region.record().family.get() == Family::Mapping as u8
            && region.base() == start.address
            && region.size().div_ceil(PAGE) == size.get().div_ceil(PAGE)
    };
    match objects::live(start.provenance).filter(is_whole) {
        Some(region) => heap::destroy(site, region),
        None => trace::lose(site, Loss::Model),
    }
}
