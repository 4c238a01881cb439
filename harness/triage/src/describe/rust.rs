//! Puts a fault under a Rust function's driver in the terms of the function itself.

use ucsan_drivers::rust::{Call, is_after_call};
use ucsan_explorer::{Access, Witness};
use ucsan_model::driver::DRIVER_FOLDER;
use ucsan_model::words::count;
use ucsan_model::{Finding, Place};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::View;

use super::fault;
use crate::fault::{code_of, region_of};

pub(super) fn describe(finding: &mut Finding, call: &Call<'_>, view: &View<'_>, witness: &Witness) {
    let wrong_layout = wrong_layout(witness);
    let what = match wrong_layout {
        Some(_) => "free with the wrong layout".into(),
        None => message(witness, &finding.stack),
    };
    let is_dropping = |place: &Place| place.function.contains("drop_in_place");
    let when = if is_after_call(view.program, &witness.stack) {
        " after the call"
    } else if finding.stack.iter().all(Place::is_system) && finding.stack.iter().any(is_dropping) {
        " by a drop after the call"
    } else {
        ""
    };
    finding.message = what + when;
    finding.detail = (wrong_layout.or_else(|| fault::detail(view, witness))).unwrap_or_default();
    finding.input = call.bindings();
    finding.allocated.take_if(|place| place.is_system());
    finding.freed.take_if(|place| place.is_system());
    hide_driver(&mut finding.stack);
    if finding.stack.iter().all(Place::is_system) {
        finding.stack.push(Place {
            function: call.function.name.clone(),
            ..finding.place.clone()
        });
    }
}

fn message(witness: &Witness, stack: &[Place]) -> String {
    let inside = witness.inside.as_deref();
    match code_of(witness) {
        Some(Code::OutOfBounds) if witness.fault.is_none() => {
            format!("out-of-bounds index in `{}`", library_function(stack))
        }
        Some(Code::Misaligned) => "use of a misaligned pointer".into(),
        Some(Code::InvalidValue) => "invalid value".into(),
        Some(Code::Unreachable) => format!("false promise to `{}`", library_function(stack)),
        Some(Code::Abort) if inside == Some("__ucsan_rust_panicking") => "panic".into(),
        _ => fault::message(witness, inside.filter(|name| !name.starts_with("__ucsan"))),
    }
}

/// How a free's layout differs from that of its block, if that is the fault.
fn wrong_layout(witness: &Witness) -> Option<String> {
    let fault = witness.fault.as_ref()?;
    let size = region_of(witness)?.size;
    let length = fault.length;
    if code_of(witness) != Some(Code::InvalidFree) || fault.access != Access::Free || length == 0 {
        return None;
    }
    Some(if length == size {
        "the block was allocated with another alignment".into()
    } else {
        format!("a block of {} is freed as {length}", count(size, "byte"))
    })
}

fn in_driver(place: &Place) -> bool {
    place.file.starts_with(DRIVER_FOLDER)
}

/// The last part of the name of the standard library's function that the user's code called.
fn library_function(stack: &[Place]) -> &str {
    let inside = stack.iter().take_while(|place| place.is_system());
    let Some(outermost) = inside.filter(|place| !in_driver(place)).last() else {
        return "";
    };
    let mut parts = outermost.function.rsplit("::");
    let name = parts.find(|part| !part.starts_with('<')).unwrap_or("");
    name.split('<').next().unwrap_or(name)
}

/// Drops the driver's frames, and those of the standard library that only the driver called.
fn hide_driver(stack: &mut Vec<Place>) {
    let length = match stack.iter().rposition(|place| !place.is_system()) {
        Some(own) => own + 1,
        None => stack.iter().position(in_driver).unwrap_or(0),
    };
    stack.truncate(length);
    stack.retain(|place| !in_driver(place));
}
