//! libstdc++'s assertions and its notes on a vector's size, which `overlay/bits/c++config.h` sends here.

use super::arguments::Call;
use super::{heap, run, trace};
use crate::abi::{Code, Op, option};
use crate::{fault, objects, sys};

/// The error that breaking a condition is. The others are no errors of memory, or another checker
/// sees them, as it does a null `unique_ptr`. `c/fast/assertions.c` has the same words.
fn code_of(condition: &[u8]) -> Option<Code> {
    let has = |words: &[&str]| {
        words.iter().any(|word| {
            condition
                .windows(word.len())
                .any(|part| part == word.as_bytes())
        })
    };
    if has(&["size()", "empty()", "_M_len"]) {
        Some(Code::OutOfBounds)
    } else {
        has(&["_M_is_engaged", "_M_has_value"]).then_some(Code::Abort)
    }
}

pub fn check(call: Call) {
    if !fault::reports(option::BOUNDS) {
        return;
    }
    let holds = call.integer(0).with(Op::Ne, 0);
    if holds.label == 0 && holds.is_true() {
        return;
    }
    if let Some(text) = objects::live(call.pointer(1).provenance)
        && let Some(code) = code_of(sys::slice(text.base() as *const u8, text.size() as u32))
        && !trace::check(call.site, holds, Some(code))
    {
        run::stop(code, call.site);
    }
}

/// Takes the start of a vector's block, its end, and the old and the new end of the elements.
pub fn limit_vector(call: Call) {
    let start = call.pointer(0);
    // What is noted of a block that outlasts the run would not be undone.
    let is_own = |block: &objects::Object| {
        block.base() == start.address && heap::is_of_this_run(start.address)
    };
    let Some(block) = objects::live(start.provenance).filter(is_own) else {
        return;
    };
    if fault::reports(option::BOUNDS) && !run::is_constructing() {
        let end = call.pointer(3).value(call.site);
        let used = end.binary(Op::Sub, start.value(call.site));
        block.detail().used.set(Some((used.label, used.get())));
        block.allow(0, 0, 0);
    }
}
