//! Puts a fault under a Rust function's driver in the terms of the function itself.

use itertools::Itertools;
use ucsan_drivers::rust::{Call, is_after_call, is_watching};
use ucsan_explorer::{Access, Witness};
use ucsan_model::driver::{DRIVER_FOLDER, Driver, Fields, Function, INVALID_PREFIX, REACHED};
use ucsan_model::words::count;
use ucsan_model::{Finding, FunctionId, Location, Place, Program, SiteId, SourceMap, Unit};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::View;

use super::fault;
use crate::fault::{code_of, region_of};

/// The first line of one of a crate's functions.
pub(crate) fn definition(function: &Function, sources: &SourceMap<'_>) -> Place {
    sources.place(Location {
        file: &function.file,
        function: &function.name,
        line: function.line,
        column: 0,
    })
}

/// Whether the fault is a pointer that has left its object, with no access through it.
pub(crate) fn is_stray_pointer(witness: &Witness) -> bool {
    witness.inside.as_deref() == Some("__ucsan_rust_offset")
}

/// Names the function that may have broken a value, for itself or other code to fail on. Where only
/// the caller's own use of a value fails, that is the function which it came from. If it is on the
/// stack, it has the name of its frame.
fn name_suspect(finding: &mut Finding, call: &Call<'_>, sources: &SourceMap<'_>) {
    // A type's own methods must cope with any values of its public fields.
    let is_trusted = |fields: &&Fields| call.called().any(|own| is_method_of(own, &fields.ty));
    if let Some(Fields { ty, file, line, .. }) = call.replay.changed.iter().find(is_trusted)
        && call.suspect().is_none()
    {
        let (function, line, column) = (ty, *line, 0);
        finding.suspect = Some(sources.place(Location {
            file,
            function,
            line,
            column,
        }));
        finding.suspect_builds = Some(ty.clone());
        return;
    }
    let is_callers = finding.stack.iter().all(Place::is_system);
    let Some(function) = call.suspect().or(is_callers.then(|| call.last())) else {
        return;
    };
    let function = delegate(function, call.driver, sources.program).unwrap_or(function);
    let mut place = definition(function, sources);
    let (owner, name) = function.name.rsplit_once("::").unwrap_or_default();
    let is_its = |frame: &&Place| frame.file == place.file && last_name(&frame.function) == name;
    if let Some(frame) = finding.stack.iter().find(is_its) {
        place.function.clone_from(&frame.function);
    } else if function.is_constructor && function.name != call.last().name {
        finding.suspect_builds = Some(owner.into());
    }
    finding.suspect = Some(place);
}

/// Its name is `a::Type::name`, or has the type as in `<a::Type<T> as Trait>::name`.
fn is_method_of(function: &Function, ty: &str) -> bool {
    let name = function
        .name
        .trim_start_matches(['<', '&'])
        .trim_start_matches("mut ");
    name.strip_prefix(ty)
        .is_some_and(|rest| rest.starts_with([':', '<', ' ']))
}

/// The one safe public function with unsafe code that a function without any calls. That one has to
/// cope with any arguments, so the mistake is its own.
fn delegate<'a>(wrapper: &Function, driver: &'a Driver, program: &Program) -> Option<&'a Function> {
    let is_at = |id: FunctionId, function: &Function| {
        let position = program.body(id).and_then(|body| body.position);
        position
            .zip(program.unit(id.unit()))
            .is_some_and(|(at, unit)| {
                at.line == function.line && unit.string(at.file) == function.file
            })
    };
    let mut instances = program.functions().map(|(id, _)| id);
    let instance = instances.find(|&id| is_at(id, wrapper) && program.driven(id).is_none());
    let instance = instance.filter(|&id| !has_unsafe(program, id))?;
    let called = callees(program, instance).filter(|&id| has_unsafe(program, id));
    let called = called.unique().exactly_one().ok()?;
    let found = driver.functions.iter().find(|own| is_at(called, own));
    found.filter(|own| own.public && !own.is_unsafe)
}

pub(super) fn describe(
    finding: &mut Finding,
    call: &Call<'_>,
    view: &View<'_>,
    witness: &Witness,
    sources: &SourceMap<'_>,
) {
    let wrong_layout = wrong_layout(witness);
    let what = match wrong_layout {
        Some(_) => "free with the wrong layout".into(),
        None => message(witness, &finding.stack),
    };
    let is_dropping = |place: &Place| place.function.contains("drop_in_place");
    let when = if is_after_call(view.program, &witness.stack) {
        " after the call"
    } else if is_watching(view.program, &witness.stack) {
        " in what the caller's code is given"
    } else if finding.stack.iter().all(Place::is_system) && finding.stack.iter().any(is_dropping) {
        " by a drop after the call"
    } else {
        ""
    };
    finding.message = what + when;
    finding.detail = (wrong_layout.or_else(|| fault::detail(view, witness))).unwrap_or_default();
    finding.input = call.bindings();
    if call.function.is_sequence {
        finding.calls.clone_from(&call.replay.statements);
    }
    name_suspect(finding, call, sources);
    finding.provoked = call.suspect().is_some();
    let mut called = Vec::from_iter(call.called());
    called.pop_if(|last| !last.is_constructor);
    let earlier = called.into_iter().unique_by(|own| &own.name);
    finding.earlier = earlier.map(|own| definition(own, sources)).collect();
    finding.allocated.take_if(|place| place.is_system());
    finding.freed.take_if(|place| place.is_system());
    hide_driver(&mut finding.stack);
    if finding.stack.iter().all(Place::is_system) {
        finding.stack = vec![finding.place.clone()];
    } else if let Some(freed) = finding.freed.clone()
        && is_freed_too_early(view.program, witness)
    {
        finding.move_to(freed, "free of memory that is still in use");
    }
}

/// Whether a function with unsafe code freed what one without any goes on to use. That one is
/// entitled to, so the mistake is the free.
fn is_freed_too_early(program: &Program, witness: &Witness) -> bool {
    let function = |stack: &[SiteId]| {
        let mut owners = stack.iter().filter_map(|&site| program.owner(site));
        owners.find(|&id| !program.is_rust_library(id))
    };
    let freed = region_of(witness).and_then(|region| function(&region.freed));
    freed.is_some_and(|id| has_unsafe(program, id))
        && function(&witness.stack).is_some_and(|id| {
            program.unit(id.unit()).is_some_and(Unit::is_rust_crate) && !has_unsafe(program, id)
        })
}

fn callees(program: &Program, id: FunctionId) -> impl Iterator<Item = FunctionId> {
    program.sites_of(id).filter_map(|site| program.callee(site))
}

fn has_unsafe(program: &Program, id: FunctionId) -> bool {
    callees(program, id).any(|own| program.symbol(own) == REACHED)
}

fn message(witness: &Witness, stack: &[Place]) -> String {
    let inside = witness.inside.as_deref();
    if let Some(what) = inside.and_then(|name| name.strip_prefix(INVALID_PREFIX)) {
        return format!("invalid {what}");
    }
    match code_of(witness) {
        _ if is_stray_pointer(witness) => "pointer arithmetic that leaves its object".into(),
        Some(Code::OverlappingCopy) if witness.fault.is_none() => {
            "copy of a range onto itself".into()
        }
        Some(Code::InvalidValue) if inside == Some("__ucsan_rust_expose") => {
            "invalid `str`, which is not UTF-8".into()
        }
        Some(Code::InvalidValue) if !library_function(stack).is_empty() => {
            format!("invalid value for `{}`", library_function(stack))
        }
        Some(Code::OutOfBounds) if witness.fault.is_none() => match library_function(stack) {
            "" => "out-of-bounds index or range in `get_unchecked`".into(),
            name => format!("out-of-bounds index in `{name}`"),
        },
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
    last_name(&outermost.function)
}

/// The last part of a function's path, without its generic arguments.
fn last_name(path: &str) -> &str {
    let mut parts = path.rsplit("::");
    let name = parts.find(|part| !part.starts_with('<')).unwrap_or("");
    name.split('<').next().unwrap_or(name)
}

/// Leaves the user's frames, and those of the standard library that lie between them.
fn hide_driver(stack: &mut Vec<Place>) {
    let last = stack.iter().rposition(|place| !place.is_system());
    stack.truncate(last.map_or(0, |own| own + 1));
    stack.drain(..stack.iter().take_while(|place| place.is_system()).count());
    stack.retain(|place| !in_driver(place));
}
