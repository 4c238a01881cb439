//! libstdc++'s assertions, which `overlay/bits/c++config.h` sends here with their text.

use super::arguments::Call;
use super::{run, trace};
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
