//! Notes where a path goes through something that could have faulted unseen.

use super::arguments::Call;
use super::detail::Kind;
use super::expr::Value;
use super::locate::Pointer;
use super::stubs::Occurrence;
use super::{calls, pointees, run, trace};
use crate::abi::{Action, Class, Dispatch, Loss, Op, Origin, option};
use crate::{fault, objects, undefined};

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

/// Whether a library function is given an object for a parameter that is not `const`, as `mkstemp` is.
fn may_write(call: Call, dispatch: Dispatch) -> bool {
    let mut pointers = (0..u8::BITS).zip(call.pointers());
    dispatch.is_library != 0
        && pointers
            .any(|(nth, (_, pointer))| pointer.address != 0 && dispatch.read_only >> nth & 1 == 0)
}

/// For a call of a function that has no model.
pub fn call(call: Call, action: Action, dispatch: Dispatch) {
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
        Action::Stub if may_write(call, dispatch) => note(call.site, Loss::Stub),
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

/// For the pointers of a copy or a fill of no bytes. glibc declares that they are never null, so a
/// compiler may drop a later test of them. One that is input is the caller's to get right.
pub fn unused_pointers(site: u64, pointers: &[Pointer]) {
    let is_null = |pointer: &Pointer| pointer.address == 0 && pointer.label == 0;
    if pointers.iter().any(is_null) && calls::model_call().is_none() {
        note(site, Loss::NullArgument);
    }
}

/// Whether a byte of input is raw data, from a file or a buffer of bytes. Any other that is read as a
/// `bool` or an enum is taken to be declared as one.
fn is_raw(record: u32) -> bool {
    let source = trace::input(record).get().source;
    source.origin == Origin::Output as u32 || pointees::is_buffer_of_bytes(source)
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_bool(site: u64, label: u32, byte: u32) {
    let (label, unknown) = undefined::split(label);
    let value = Value::new(label, byte.into(), 8);
    let may_be_invalid = match value.as_input() {
        Some((record, _)) => is_raw(record),
        None => value.upper_bound() > 1,
    };
    if may_be_invalid && unknown == 0 {
        note(site, Loss::InvalidBool);
    }
}

/// Programs often test a number before they cast it, so the solver is asked whether it can be too large.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_enum(site: u64, label: u32, value: u32, most: u32) {
    let (label, unknown) = undefined::split(label);
    let value = Value::new(label, value.into(), 32);
    let is_declared = value.as_input().is_some_and(|(record, _)| !is_raw(record));
    if unknown == 0
        && !is_declared
        && value.upper_bound() > most.into()
        && fault::reports(option::VALIDITY)
        && !trace::choose(site, value.with(Op::Ule, most.into()), 0)
    {
        note(site, Loss::InvalidEnum);
    }
}

/// MemorySanitizer reports this at the call. It is no finding here, since the callee may ignore the
/// value, and since it may be the unused half of a struct.
#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_uninitialised_argument(site: u64) {
    if fault::reports(option::UNINITIALISED) {
        note(site, Loss::UninitialisedArgument);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_indirect_call(site: u64, callee: u64, type_hash: u64) {
    if calls::body_at(callee).is_some_and(|body| calls::function(body).type_hash != type_hash) {
        note(site, Loss::CalleeType);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_unchecked(site: u64) {
    note(site, Loss::Unchecked);
}
