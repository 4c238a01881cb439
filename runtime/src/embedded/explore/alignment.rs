//! Checks that an access is aligned as its type requires.

use super::detail::Kind;
use super::expr::Value;
use super::locate::Pointer;
use super::place::Place;
use super::{calls, gaps, run, trace};
use crate::abi::{Access, Code, Loss, Op, Storage, option};
use crate::fault::{self, Attempt};
use crate::objects;

/// Whether the form of an expression shows it to be a multiple of a power of two, which saves a query.
fn is_multiple(value: Value, of: u64, effort: u32) -> bool {
    if value.label == 0 {
        return value.get().is_multiple_of(of);
    }
    let Some(effort) = effort.checked_sub(1) else {
        return false;
    };
    let holds = |part| is_multiple(part, of, effort);
    match value.parts() {
        Some((Op::Add | Op::Sub | Op::Or, a, b)) => holds(a) && holds(b),
        Some((Op::Mul | Op::And, a, b)) => holds(b) || holds(a),
        Some((Op::Shl, _, by)) => by.label == 0 && by.get() >= of.ilog2().into(),
        _ => false,
    }
}

fn is_aligned(value: Value, alignment: u64) -> Value {
    value.with(Op::And, alignment - 1).with(Op::Eq, 0)
}

/// For an access of `size` bytes that must be at a multiple of that. x86 makes it anyway.
///
/// An aligned offset is enough, since where an object lies is up to the compiler or the caller. So is
/// an aligned address, which a program may have computed.
pub fn check_scalar(place: Place, pointer: Pointer, access: Access, size: u64) {
    let Some(whole) = place.whole() else { return };
    if is_multiple(place.offset, size, 6) || !fault::reports(option::VALIDITY) {
        return;
    }
    let site = place.site;
    let holds = is_aligned(pointer.value(site), size).or(is_aligned(place.offset, size));
    // A lazy object has no known start. A harness must get as far here as in the fast tier, which
    // does not check this.
    if whole.kind() == Kind::Lazy || run::has(option::HARNESS) {
        if !holds.is_true() || place.offset.label != 0 {
            gaps::note(site, Loss::Alignment);
        }
    } else if !trace::check(site, holds, Some(Code::Misaligned)) {
        Attempt::new(site, access, place.address, size)
            .on(Some(whole))
            .fail(Code::Misaligned);
    }
}

/// Libraries differ in what `aligned_alloc` makes of a size that is no multiple of the alignment, and
/// AddressSanitizer refuses it. The models that call it accept any size.
pub fn check_allocation(site: u64, size: Value, alignment: u64) {
    if !alignment.is_power_of_two()
        || calls::model_call().is_none() && !is_multiple(size, alignment, 6)
    {
        gaps::note(site, Loss::OddAllocation);
    }
}

/// For a scalar of a type that is declared with more alignment than `malloc` gives. That is no finding,
/// since the allocator that a model stands for may give more, as the kernel's does.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_under_aligned(site: u64, provenance: u64) {
    if objects::live(provenance).is_some_and(|object| !object.is(Storage::Input)) {
        gaps::note(site, Loss::Alignment);
    }
}

/// For a vector, which the processor refuses unless its address is aligned.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_aligned(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    length: u64,
    access: u32,
    alignment: u64,
) {
    // Where an input object lies is for its caller to get right.
    let object = objects::live(provenance).filter(|object| !object.is(Storage::Input));
    if object.is_none() || !fault::reports(option::BOUNDS) {
        return;
    }
    let value = Pointer::new(address, label, provenance).value(site);
    if !trace::check(site, is_aligned(value, alignment), Some(Code::Misaligned)) {
        let access = Access::from_number(access as u8).unwrap_or(Access::Read);
        Attempt::new(site, access, address, length)
            .on(object)
            .fail(Code::Misaligned);
    }
}
