//! Notes where a path goes through something that could have faulted unseen.

use super::arguments::Call;
use super::detail::Kind;
use super::locate::Pointer;
use super::stubs::Occurrence;
use super::{calls, run, trace};
use crate::abi::{Action, Class, Loss};
use crate::objects;

/// The series of occurrences that counts these.
const SERIES: u32 = 2;

/// Once for each site in a run, so that a loop does not fill the trace.
pub fn note(site: u64, loss: Loss) {
    if !run::is_constructing() && Occurrence::aside(site, SERIES).number == 0 {
        trace::lose(site, loss);
    }
}

/// Null and constants, such as string literals, can be neither overrun by a write nor freed.
fn is_harmless(pointer: Pointer) -> bool {
    match objects::live(pointer.provenance) {
        Some(object) => object.kind() == Kind::Constant,
        None => pointer.address == 0 && pointer.label == 0,
    }
}

/// For a call of a function that has no model.
pub fn call(call: Call, action: Action) {
    if calls::model_call().is_some() {
        return;
    }
    let mut results = call.signature.results();
    let has_pointers = call.pointers().any(|(_, pointer)| !is_harmless(pointer))
        || results.any(|result| result.class == Class::Pointer);
    match action {
        // Confinement may refuse it, whatever its arguments are.
        Action::Native => note(call.site, Loss::UncheckedCall),
        Action::Pure if has_pointers => note(call.site, Loss::UncheckedCall),
        Action::Stub | Action::Output if has_pointers => note(call.site, Loss::Stub),
        Action::Stub | Action::Output | Action::Pure if call.has_uninitialised_number() => {
            note(call.site, Loss::UninitialisedArgument)
        }
        _ => {}
    }
}

/// For a native function of the C++ library that takes characters, in a number that we cannot tell.
pub fn characters(call: Call) {
    let is_variable = |(_, pointer): (u32, Pointer)| {
        let is_known = pointer.label != 0 || objects::live(pointer.provenance).is_some();
        is_known && !is_harmless(pointer)
    };
    if calls::model_call().is_none() && call.pointers().any(is_variable) {
        note(call.site, Loss::UncheckedCall);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_unchecked(site: u64) {
    note(site, Loss::Unchecked);
}
