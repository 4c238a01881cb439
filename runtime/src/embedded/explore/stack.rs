//! Locals that are larger than the stack of a real process, alone or together.
//!
//! One that is too large alone takes no room here, and the first access to it is the fault, as it is natively.

use super::expr::Value;
use super::{calls, run, trace};
use crate::abi::layout::{NATIVE_STACK, STACK, STACK_SIZE};
use crate::abi::{Code, Op, option};
use crate::{fault, locals};

/// Adding up the locals takes a pass over them all, so smaller ones do not start it.
const LARGE_LOCAL: u64 = 1024;

/// Ends the run, at the call that went too deep, if a new local does not fit beside those that are alive.
/// Instrumented frames are larger than real ones, so the address alone does not tell.
#[inline]
pub fn check_total(site: u64, address: u64, size: u64) {
    if size < LARGE_LOCAL || address >= STACK + STACK_SIZE - NATIVE_STACK {
        return;
    }
    let total = size + locals::alive().map(|local| local.size()).sum::<u64>();
    if total > NATIVE_STACK && fault::reports(option::BOUNDS) {
        run::stop(Code::StackExhaustion, calls::stack().next().unwrap_or(site));
    }
}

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
