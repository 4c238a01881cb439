//! Locals that are larger than the stack of a real process.
//!
//! Such a local takes no room here, and the first access to it is the fault, as it is natively.

use super::expr::Value;
use super::trace;
use crate::abi::layout::NATIVE_STACK;
use crate::abi::{Op, option};
use crate::fault;

/// Whether a local of this size cannot exist. If the size is input, that is a decision.
#[inline]
pub fn is_exhausted_by(site: u64, size: u64, label: u32) -> bool {
    if (label == 0 && size <= NATIVE_STACK) || !fault::reports(option::BOUNDS) {
        return false;
    }
    let size = Value::used(site, label, size.into(), 64);
    size.upper_bound() > NATIVE_STACK.into()
        && !trace::choose(site, size.with(Op::Ule, NATIVE_STACK), 8)
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_stack_room(size: u64) -> u64 {
    if size > NATIVE_STACK && fault::reports(option::BOUNDS) {
        0
    } else {
        size
    }
}
