//! Lists what a finding assumes, which sets its confidence.

use std::collections::{BTreeMap, BTreeSet};

use ucsan_explorer::{Container, Extent, Origin, Storage, Witness};
use ucsan_model::Shape;
use ucsan_runtime::abi::ERRNO_AT_ENTRY;
use ucsan_runtime::abi::layout::NULL_LIMIT;

use super::Triage;
use super::beliefs::Beliefs;
use super::causes::Needs;
use crate::AssumptionKind::*;
use crate::Finding;
use crate::view::{Leaf, Target, View, comparands};

pub(super) fn grade(
    finding: &mut Finding,
    view: &View<'_>,
    witness: &Witness,
    needs: &Needs,
    triage: &Triage<'_>,
) {
    let objects = &view.input.objects;
    let (mut from_caller, mut fields) = (false, Vec::new());
    let (mut stubs, mut globals) = (BTreeMap::new(), BTreeSet::new());
    let mut library = BTreeSet::new();
    for ((object, _), leaf) in view.parts_in(&witness.formula, &needs.conditions) {
        let root = view.root(object);
        match objects[root].origin {
            Origin::Output { site, argument, .. } if objects[root].origin.is_errno() => {
                let number = crate::view::bytes::byte(&objects[root], 0);
                let callee = view.callee(site);
                library.extend((number != 0).then(|| match argument {
                    ERRNO_AT_ENTRY => format!("`errno` is {number} at the entry"),
                    _ if witness.stubs.contains(&site) => {
                        format!("`{callee}` sets `errno` to {number}")
                    }
                    _ => format!("`{callee}` fails"),
                }));
            }
            Origin::Result { site, .. } | Origin::Output { site, .. }
                if witness.guesses.contains(&site) =>
            {
                let callee = view.callee(site);
                library.insert(format!("`{callee}` can deliver what its inexact model did"));
            }
            Origin::Result { site, .. } | Origin::Output { site, .. } => {
                // Input that a model supplies, such as what `read` delivers, is anybody's to choose.
                if witness.stubs.contains(&site) {
                    stubs
                        .entry(site)
                        .or_insert_with(|| view.binding(object, leaf, 24));
                }
            }
            Origin::Global { global } if needs.initialised.contains(&global) => {}
            Origin::Global { .. } => _ = globals.insert(root),
            _ => {
                from_caller = true;
                let shape = view.objects[object].ty.as_ref().map(|ty| ty.shape());
                let in_record = matches!(shape, Some(Shape::Record { .. }));
                let unbounded = matches!(
                    objects[object].origin,
                    Origin::Pointee {
                        extent: Extent::Lazy,
                        ..
                    }
                );
                // A caller may pass a container of any length.
                let is_container = || {
                    view.objects[object]
                        .ty
                        .as_ref()
                        .and_then(Container::of)
                        .is_some()
                };
                if (in_record || unbounded) && !is_container() {
                    fields.push(format!("`{}`", view.binding(object, leaf, 0).name));
                }
            }
        }
    }
    // A global that no condition mentions can still be needed, as a pointer that is not null is.
    for (index, object) in objects.iter().enumerate() {
        let is_parent = |parent| view.root(parent) == index && parent != index;
        if let Origin::Global { global } = object.origin
            && !needs.initialised.contains(&global)
            && (0..objects.len()).any(is_parent)
        {
            globals.insert(index);
        }
    }
    if let Some(call) = &view.call {
        call.grade(finding);
    }
    if let Some(text) = guessed_extent(view, witness) {
        from_caller = true;
        finding.assume(GuessedExtent, text);
    }
    if from_caller && !triage.exported {
        let text = format!(
            "a caller passes these arguments to `{}`, which is internal",
            finding.entry
        );
        finding.assume(InternalFunction, text);
    }
    if !fields.is_empty() {
        finding.assume(
            FieldValue,
            format!("a caller can set {} as shown", listed(&fields)),
        );
    }
    Beliefs::new(view, witness, &needs.conditions).grade(finding, &triage.sources.library);
    let stub = |site| match triage.place_of(Some(site)) {
        Some(place) => format!("`{}`, which did not run at {place},", view.callee(site)),
        None => format!("`{}`, which did not run,", view.callee(site)),
    };
    for (site, binding) in stubs {
        let text = match binding.name.ends_with("()") {
            true => format!("{} can return {}", stub(site), binding.value),
            false => format!(
                "{} can make `{}` {}",
                stub(site),
                binding.name,
                binding.value
            ),
        };
        finding.assume(StubResult, text);
    }
    for text in library {
        finding.assume(StubResult, text);
    }
    for &site in &needs.handlers {
        finding.assume(StubResult, format!("{} returns", stub(site)));
    }
    for global in globals {
        let text = format!(
            "the global `{}` can have the value shown",
            view.name(global)
        );
        finding.assume(InventedGlobal, text);
    }
    for (one, other) in aliases(view, witness) {
        finding.assume(
            SharedObject,
            format!("a caller passes one object as `{one}` and `{other}`"),
        );
    }
    if let Some(name) = stray_pointer(view, witness) {
        let text =
            format!("`{name}` points to other memory of the program, which no test asks for");
        finding.assume(SharedObject, text);
    }
}

/// The bounds that the fault breaks, if nobody declared them.
fn guessed_extent(view: &View<'_>, witness: &Witness) -> Option<String> {
    let region = witness.fault.as_ref()?.region.as_ref()?;
    let Storage::Input(index) = region.storage else {
        return None;
    };
    let Origin::Pointee { extent, .. } = view.input.objects.get(index)?.origin else {
        return None;
    };
    if region.field.is_some() || !region.freed.is_empty() {
        return None;
    }
    let name = view.handle(index);
    match extent {
        Extent::Counted {
            object,
            offset,
            element,
            guessed: true,
            ..
        } => {
            let count = &view.leaf_at(object, offset.into())?.path;
            let unit = if element == 1 { "bytes" } else { "elements" };
            Some(format!("`{name}` points to `{count}` {unit}"))
        }
        Extent::String { guessed: true } => Some(format!("`{name}` ends at its first zero byte")),
        Extent::Lazy | Extent::Fixed { .. } => {
            let is_bounds = super::code_of(witness) == Some(super::Code::OutOfBounds);
            is_bounds.then(|| format!("`{name}` points to no more than its type holds"))
        }
        _ => None,
    }
}

/// Pairs of parameters that are one object although the code never compares them.
fn aliases(view: &View<'_>, witness: &Witness) -> Vec<(String, String)> {
    let is_parameter = |i: usize| matches!(view.input.objects[i].origin, Origin::Parameter { .. });
    let branches =
        || (0..witness.conditions.len()).filter(|&i| witness.conditions[i].taken.is_some());
    let mut pairs = Vec::new();
    for (object, leaf) in view.pointers().filter(|&(object, _)| is_parameter(object)) {
        if let Target::Shared(target, 0) = view.target(object, leaf.offset)
            && let Origin::Pointee { parent, offset, .. } = view.input.objects[target].origin
            && !branches().any(|index| {
                let parts = view.parts_in(&witness.formula, &[index]);
                parts.contains_key(&(object, leaf.offset))
                    && parts.contains_key(&(parent, offset.into()))
            })
        {
            pairs.push((view.handle(target).to_owned(), leaf.path.to_string()));
        }
    }
    pairs
}

/// An input pointer that the run followed into the program's own memory. The solver may give a
/// pointer any value, and some values are the addresses of globals.
fn stray_pointer(view: &View<'_>, witness: &Witness) -> Option<String> {
    let formula = &witness.formula;
    let (tests, held): (Vec<_>, Vec<_>) =
        (0..witness.conditions.len()).partition(|&at| witness.conditions[at].taken.is_some());
    let is_named = |address: u64| {
        let compared = tests.iter().flat_map(|&index| comparands(formula, index));
        let mut terms = compared.filter_map(|&at| formula.terms.get(at as usize));
        terms.any(|term| term.value == Some(address.into()))
    };
    let is_stray = |&(object, leaf): &(usize, &Leaf)| {
        let Target::Unused(address @ NULL_LIMIT..) = view.target(object, leaf.offset) else {
            return false;
        };
        let to_code = match leaf.ty.as_ref().map(|ty| ty.shape()) {
            Some(Shape::Pointer { to, .. }) => matches!(to.shape(), Shape::Function),
            _ => false,
        };
        let root = &view.input.objects[view.root(object)].origin;
        matches!(root, Origin::Parameter { .. }) && !to_code && !is_named(address)
    };
    let mut unused = view.pointers().filter(is_stray).peekable();
    unused.peek()?;
    let followed: BTreeSet<_> = (held.into_iter())
        .map(|index| view.parts_in(formula, &[index]))
        .filter(|parts| parts.len() == 1)
        .flat_map(BTreeMap::into_keys)
        .collect();
    let (_, leaf) = unused.find(|(object, leaf)| followed.contains(&(*object, leaf.offset)))?;
    Some(leaf.path.to_string())
}

/// `a, b and c`, or `a, b, c and 5 more`.
fn listed(names: &[String]) -> String {
    match names {
        [first @ .., last] if !first.is_empty() && first.len() < 4 => {
            format!("{} and {last}", first.join(", "))
        }
        _ if names.len() > 4 => format!("{} and {} more", names[..3].join(", "), names.len() - 3),
        _ => names.concat(),
    }
}
