//! Puts the runs of a Rust function's driver in the terms of the function itself.

use ucsan_drivers::rust::{Draw, Replay};
use ucsan_explorer::{Access, Input, Origin, Verdict, Witness};
use ucsan_model::driver::{DRIVER_FOLDER, Function, INPUT_PREFIX, Make};
use ucsan_model::{FunctionId, Program};
use ucsan_runtime::abi::Code;

use crate::source;
use crate::view::value::count;
use crate::view::{Path, View};
use crate::{AssumptionKind, Binding, Entry, Finding};

/// The characters for the value of an argument.
const ROOM: usize = 400;

/// The call that an input stands for.
pub(crate) struct Call<'a> {
    pub function: &'a Function,
    pub replay: Replay,
}

fn draw(program: &Program, origin: &Origin) -> Option<Draw> {
    let (Origin::Result { site, occurrence }
    | Origin::Output {
        site, occurrence, ..
    }) = *origin
    else {
        return None;
    };
    let stream =
        source::symbol(program, source::owner(program, site)).strip_prefix(INPUT_PREFIX)?;
    Some((stream.to_owned(), occurrence))
}

impl<'a> Call<'a> {
    /// None unless the entry is a driver's.
    pub fn of(program: &'a Program, entry: FunctionId, input: &Input) -> Option<Self> {
        let (driver, function) = program.driven(entry)?;
        let objects = input.objects.iter().filter_map(|object| {
            let mut bytes = vec![0; object.start.try_into().ok()?];
            bytes.extend(&object.bytes);
            Some((draw(program, &object.origin)?, bytes))
        });
        let objects: Vec<_> = objects.collect();
        let tape = objects
            .iter()
            .map(|(draw, bytes)| (draw.clone(), &bytes[..]));
        let replay =
            ucsan_drivers::rust::replay(driver, *function.call.as_ref().ok()?, &tape.collect());
        Some(Self { function, replay })
    }

    /// The name and type of an object that the driver drew. One that is only a part of an argument
    /// is named after its draw, as `#u8.2` is.
    pub fn identify(
        &self,
        program: &Program,
        origin: &Origin,
    ) -> Option<(Path, Option<ucsan_model::Type>)> {
        let draw = draw(program, origin)?;
        let name = self.replay.names.get(&draw).cloned();
        let name = name.unwrap_or_else(|| format!("#{}.{}", draw.0, draw.1));
        Some(match *origin {
            Origin::Result { site, .. } => {
                let signature = source::owner(program, site).and_then(|id| program.signature(id));
                let ty = signature.and_then(|signature| signature.result);
                // A length is drawn in fewer bytes than its type has.
                (Path::Plain(name), ty.filter(|_| draw.0 != "length"))
            }
            _ => (Path::Behind(name), None),
        })
    }

    /// Each argument as an expression.
    pub fn bindings(&self) -> Vec<Binding> {
        let binding = |(name, value): &(String, String)| {
            let value = value.strip_suffix("[..]").unwrap_or(value);
            let cut = value.floor_char_boundary(ROOM);
            let rest = if cut < value.len() { "..." } else { "" };
            Binding {
                name: name.clone(),
                value: format!("{}{rest}", &value[..cut]),
            }
        };
        let panic = self.replay.panic_at.map(|call| Binding {
            name: "the caller's code".into(),
            value: format!("a panic in its call number {call}"),
        });
        self.replay
            .arguments
            .iter()
            .map(binding)
            .chain(panic)
            .collect()
    }

    /// Amends what was worded for any language.
    pub fn describe(&self, finding: &mut Finding, view: &View<'_>, witness: &Witness) {
        (finding.input, finding.objects) = (self.bindings(), Vec::new());
        let is_own = |place: &crate::Place| !source::is_system(&place.file);
        for cause in &mut finding.causes {
            cause
                .condition
                .take_if(|text| text.contains('#') || text.contains("_t *)"));
        }
        finding.allocated.take_if(|place| !is_own(place));
        finding.freed.take_if(|place| !is_own(place));

        let mut inside = finding.stack.iter().take_while(|place| !is_own(place));
        let by = inside
            .clone()
            .filter(|place| !place.file.starts_with(DRIVER_FOLDER))
            .last();
        let by = by.and_then(|place| {
            place
                .function
                .rsplit("::")
                .find(|part| !part.starts_with('<'))
        });
        let by = by.map_or("", |name| name.split('<').next().unwrap_or(name));
        let is_dropped = inside.any(|place| place.function.contains("drop_in_place"));
        let fault = witness.fault.as_ref();
        let region = fault.and_then(|fault| Some((fault, fault.region.as_ref()?)));
        if witness
            .inside
            .as_deref()
            .is_some_and(|name| name.starts_with("__ucsan"))
        {
            let end = finding.message.find(" by `");
            finding
                .message
                .truncate(end.unwrap_or(finding.message.len()));
        }
        match (crate::triage::code_of(witness), region) {
            (Some(Code::OutOfBounds), None) if fault.is_none() => {
                finding.message = format!("out-of-bounds index in `{by}`");
            }
            (Some(Code::Misaligned), _) => finding.message = "use of a misaligned pointer".into(),
            (Some(Code::InvalidValue), _) => finding.message = "invalid value".into(),
            (Some(Code::Unreachable), _) => finding.message = format!("false promise to `{by}`"),
            (Some(Code::Abort), _)
                if witness.inside.as_deref() == Some("__ucsan_rust_panicking") =>
            {
                finding.message = "panic".into();
            }
            (Some(Code::InvalidFree), Some((fault, region)))
                if fault.access == Access::Free && fault.length > 0 =>
            {
                finding.message = "free with the wrong layout".into();
                finding.detail = match fault.length == region.size {
                    true => "the block was allocated with another alignment".into(),
                    false => format!(
                        "a block of {} is freed as {}",
                        count(region.size, "byte"),
                        fault.length
                    ),
                };
            }
            _ => {}
        }
        if let Some(start) = finding.detail.find("`#")
            && let Some(length) = finding.detail[start + 1..].find('`')
        {
            finding
                .detail
                .replace_range(start..start + length + 2, "a buffer of the caller's");
        }
        if is_watched(view.program, witness) {
            finding.message += " after the call";
        } else if is_dropped && !finding.stack.iter().any(is_own) {
            finding.message += " by a drop after the call";
        }
        let in_driver = |place: &crate::Place| place.file.starts_with(DRIVER_FOLDER);
        let outermost = match finding.stack.iter().rposition(is_own) {
            Some(own) => Some(own + 1),
            None => finding.stack.iter().position(in_driver),
        };
        finding.stack.truncate(outermost.unwrap_or(0));
        finding.stack.retain(|place| !in_driver(place));
        let name = &self.function.name;
        if finding.stack.iter().all(|place| !is_own(place)) {
            finding.stack.push(crate::Place {
                function: name.clone(),
                ..finding.place.clone()
            });
        }
    }

    /// All that the driver builds with public items is what safe Rust can make.
    pub fn grade(&self, finding: &mut Finding) {
        let name = &self.function.name;
        if !self.function.public {
            let text = format!("a caller passes these arguments to `{name}`, which is private");
            finding.assume(AssumptionKind::InternalFunction, text);
        }
        if self.function.is_unsafe {
            let text =
                format!("these arguments keep the contract of `{name}`, which is an `unsafe fn`");
            finding.assume(AssumptionKind::UnsafeContract, text);
        }
        for ty in &self.replay.private {
            let text = format!(
                "the private fields of `{ty}`, which may hold an invariant, can be as shown"
            );
            finding.assume(AssumptionKind::PrivateField, text);
        }
    }
}

/// Whether the run ended while the driver examined a result or an argument.
pub(crate) fn is_watched(program: &Program, witness: &Witness) -> bool {
    let first = witness
        .stack
        .first()
        .and_then(|&site| program.locations(site).next());
    first.is_some_and(|at| at.file.strip_prefix(DRIVER_FOLDER) == Some("/watch.rs"))
}

/// A search is not complete if the driver builds only some of the values of a type.
pub(crate) fn note_limits(program: &Program, entry: FunctionId, report: &mut Entry) {
    let Some((driver, Ok(call))) = program
        .driven(entry)
        .map(|(driver, own)| (driver, &own.call))
    else {
        return;
    };
    let limit = |node: usize| match &driver.nodes[node] {
        Make::Text => Some("strings have at most two characters that are not ASCII"),
        Make::List { .. } => Some("collections of anything but numbers have few elements"),
        Make::Steps { .. } => Some("values with private fields are built with few calls"),
        _ => None,
    };
    let limits: std::collections::BTreeSet<_> = driver
        .beneath(*call)
        .into_iter()
        .filter_map(limit)
        .collect();
    if !limits.is_empty() && report.verdict == Verdict::Complete {
        report.verdict = Verdict::Bounded;
    }
    report.gaps.extend(limits.into_iter().map(str::to_owned));
}
