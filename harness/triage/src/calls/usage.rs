//! What a program assumes by the calls that it makes, whatever its fault is.
//!
//! The search is free to use a library in ways that its authors may have ruled out, since no header
//! says so. A fault that needs such a use is no finding to show.

use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::{ClassIndex, Element, Function, Shape};
use ucsan_drivers::c::contracts::{Effect, Role, Size, Source};
use ucsan_drivers::c::program::{Argument, Call, Id, Leaf, Program};
use ucsan_model::AssumptionKind::{self, GuessedContract, Precondition};
use ucsan_model::naming;

/// Something that a fault needs, in words that complete "it was assumed that".
pub(super) type Doubt = (AssumptionKind, String);

/// How an object stands to those that it was made from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tie {
    Apart,
    /// One of them holds it.
    Part,
    /// It points into one of them.
    View,
}

/// Says how the object with an id is tied after so many calls.
pub(super) type Ties<'a> = dyn FnMut(Id, usize) -> Tie + 'a;

/// Whether a fault of a program could be shown, as far as can be told without running it.
pub fn is_plain(api: &Api, program: &Program) -> bool {
    let is_needless_null = |leaf: &Leaf<'_>| {
        let contract = &leaf.parameter.contract;
        *leaf.argument == Argument::Null && contract.may_be_null() && !contract.is_optional()
    };
    let doubts = doubts(api, program, &mut |_, _| Tie::Part);
    doubts.iter().all(|(kind, _)| *kind != Precondition)
        && !program.leaves(api).iter().any(is_needless_null)
}

pub(super) fn doubts(api: &Api, program: &Program, ties: &mut Ties<'_>) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    let ancestry = ancestry(api, program);
    for (index, call) in program.calls.iter().enumerate() {
        let function = &api.functions[call.function];
        if function.is_deprecated {
            doubts.push((
                Precondition,
                format!("`{}`, which is deprecated, is safe to call", function.name),
            ));
        }
        doubts.extend(unrelated_objects(api, program, call));
        doubts.extend(mixed_calls(api, program, call));
        for (position, id) in call.taken() {
            doubts.extend(loan(api, program, &ancestry, index, (position, id), ties));
        }
    }
    for leaf in program.leaves(api) {
        let function = &api.functions[program.calls[leaf.place.call].function].name;
        let (name, contract) = (&leaf.parameter.name, &leaf.parameter.contract);
        let is_first = leaf.place.argument == 0 && leaf.place.field.is_none();
        let is_untyped = leaf
            .parameter
            .ty
            .data()
            .is_some_and(|data| data.element == Element::Void);
        doubts.extend(match (leaf.argument, &leaf.parameter.ty.shape) {
            (Argument::Callback(_), &Shape::Callback(index))
                if api.callbacks[index].has_outputs() =>
            {
                Some((
                    Precondition,
                    format!("the callback `{name}` need not fill in its outputs"),
                ))
            }
            (Argument::Callback(result @ (-1 | 1)), _) => Some((
                GuessedContract,
                format!("the callback `{name}` may return {result}"),
            )),
            (&Argument::Number(flags), _) if naming::is_flags(name) => {
                let mut waivers = api.waivers.iter();
                let waiver = waivers.find(|(_, bit)| flags & bit != 0);
                waiver.map(|(waiver, _)| {
                    (
                        Precondition,
                        format!("`{function}` may be given any data under `{waiver}`"),
                    )
                })
            }
            (Argument::Bytes(_), _)
                if is_first && is_untyped && contract.role == Role::Buffer(Size::Unknown) =>
            {
                Some((
                    Precondition,
                    format!("`{name}` of `{function}` is plain data, and no handle"),
                ))
            }
            (Argument::New { .. }, &Shape::Object { class, .. }) if name == "this" => {
                let class = &api.classes[class].name;
                let text = format!("a `{class}` needs no more than to be zeroed");
                Some((GuessedContract, text))
            }
            (Argument::New { .. }, _) if matches!(contract.role, Role::Object(_)) => Some((
                GuessedContract,
                format!("`{name}` of `{function}` needs no more than to be zeroed"),
            )),
            (Argument::New { .. }, _) if is_first && contract.source == Source::Behaviour => {
                Some((
                    GuessedContract,
                    format!("`{function}` is all that `{name}` needs to be usable"),
                ))
            }
            _ => None,
        });
    }
    doubts
}

fn mixed_calls(api: &Api, program: &Program, call: &Call) -> Option<Doubt> {
    let function = &api.functions[call.function];
    let (rivals, _) = function.not_with.as_ref()?;
    let object = |call: &Call| call.taken().next().map(|(_, id)| id);
    let is_rival =
        |other: &&Call| rivals.contains(&other.function) && object(other) == object(call);
    let other = &api.functions[program.calls.iter().find(is_rival)?.function];
    let text = format!("`{}` may be mixed with `{}`", function.name, other.name);
    Some((Precondition, text))
}

/// Whether objects of one class may be parts of those of another, since some call leads from the
/// one to the other.
fn may_hold(api: &Api, whole: ClassIndex, part: ClassIndex) -> bool {
    let is_kin = |one, other| api.converts(one, other) || api.converts(other, one);
    let leads_there = |function: &Function| {
        let outputs = function
            .parameters
            .iter()
            .filter_map(|own| match own.ty.shape {
                Shape::PointerToPointer { class, .. } => class,
                _ => None,
            });
        let mut taken = function.parameters.iter().filter_map(|own| own.ty.class());
        outputs
            .chain(function.result.class())
            .any(|class| is_kin(class, part))
            && taken.any(|class| is_kin(class, whole))
    };
    !api.classes[part].is_callers && (is_kin(whole, part) || api.functions.iter().any(leads_there))
}

/// A call that takes a container and a node most often needs the one to be in the other, or not to be.
fn unrelated_objects(api: &Api, program: &Program, call: &Call) -> Option<Doubt> {
    let function = &api.functions[call.function];
    let objects: Vec<_> = call
        .taken()
        .filter_map(|(position, id)| {
            Some((
                &function.parameters[position],
                id,
                program.origin(api, id)?.1.class?,
            ))
        })
        .collect();
    let is_changed = objects
        .iter()
        .any(|(parameter, ..)| parameter.ty.is_mutable_object());
    let pairs = objects
        .iter()
        .enumerate()
        .flat_map(|(at, one)| objects[at + 1..].iter().map(move |other| (one, other)));
    let mut pairs = pairs.filter(|&(&(one, first, whole), &(other, second, part))| {
        let is_kept = [one, other]
            .iter()
            .any(|own| own.contract.role == Role::Object(Effect::Keeps));
        is_changed
            && (first == second
                || !is_kept && (may_hold(api, whole, part) || may_hold(api, part, whole)))
    });
    let ((one, ..), (other, ..)) = pairs.next()?;
    let text = format!(
        "`{}` takes any `{}` with any `{}`",
        function.name, one.name, other.name
    );
    Some((Precondition, text))
}

/// By id: a bit for the object, and for each that it was made from.
type Ancestry = [u64; u64::BITS as usize];

fn ancestry(api: &Api, program: &Program) -> Ancestry {
    let mut all = [0; _];
    for call in &program.calls {
        let sources = call
            .taken()
            .fold(0, |bits, (_, id)| bits | all[usize::from(id)]);
        for made in call.made(api) {
            all[usize::from(made.id)] = sources | 1 << made.id;
        }
    }
    all
}

/// What a library lends is valid only until its owner changes, and is not the caller's to free.
fn loan(
    api: &Api,
    program: &Program,
    ancestry: &Ancestry,
    index: usize,
    (position, id): (usize, Id),
    ties: &mut Ties<'_>,
) -> Option<Doubt> {
    let (made_at, made) = program.origin(api, id)?;
    let (call, lender) = (&program.calls[index], &api.functions[made.maker].name);
    let function = &api.functions[call.function];
    let is_text = made.class.is_none();
    let family = ancestry[usize::from(id)];
    let changes_another = |call: &&Call| {
        let parameters = &api.functions[call.function].parameters;
        call.taken().any(|(at, other)| {
            other != id
                && parameters[at].ty.is_mutable_object()
                && ancestry[usize::from(other)] & family != 0
        })
    };
    let change = program.calls[made_at + 1..index]
        .iter()
        .find(changes_another);
    let is_freed = function.parameters[position].contract.role == Role::Object(Effect::Frees);
    let comes_from_another = program.calls[made_at].taken().next().is_some();
    if is_text {
        let mut lenders = program.calls[made_at].taken();
        let is_its_own = lenders.any(|(_, lender)| call.taken().any(|(_, own)| own == lender));
        // To set a property to what its getter gives is natural. Any other text comes back by accident.
        let property = naming::words(api.functions[made.maker].short_name()).pop();
        let names = [function.short_name(), &function.parameters[position].name];
        let is_set_back = names
            .iter()
            .any(|name| naming::words(name).pop() == property);
        let kind =
            if is_its_own && is_set_back && change.is_none() && index + 1 == program.calls.len() {
                GuessedContract
            } else {
                Precondition
            };
        return Some((
            kind,
            format!(
                "`{}` may be given the string that `{lender}` lends",
                function.name
            ),
        ));
    }
    // What changes a view may change what it looks at, behind the owner's back.
    let is_changed =
        function.parameters[position].ty.is_mutable_object() && index + 1 < program.calls.len();
    if !comes_from_another || change.is_none() && !is_freed && !is_changed {
        return None;
    }
    match ties(id, made_at + 1) {
        Tie::View if change.is_none() && !is_freed => {
            let text = format!(
                "what `{lender}` gives may be changed by `{}`",
                function.name
            );
            return Some((Precondition, text));
        }
        Tie::Part if change.is_none() && !is_freed => return None,
        Tie::Apart => return None,
        _ => {}
    }
    let text = match change {
        Some(change) => format!(
            "what `{lender}` gives is still valid after `{}`",
            api.functions[change.function].name
        ),
        None => format!("what `{lender}` gives is the caller's to free"),
    };
    Some((Precondition, text))
}
