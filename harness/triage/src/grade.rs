//! Lists what a finding assumes, which sets its grade.

use std::collections::{BTreeMap, BTreeSet};

use ucsan_drivers::rust::Call;
use ucsan_explorer::{Container, Contract, Witness};
use ucsan_model::AssumptionKind::*;
use ucsan_model::{ERRNO_AT_ENTRY, Extent, Finding, Origin, Remark, SiteId, SourceMap};
use ucsan_runtime::abi::Code;
use ucsan_runtime::abi::layout::NULL_LIMIT;
use ucsan_seeds::view::{Leaf, Target, View, comparands};

use crate::causes::Needs;
use crate::codebase::Codebase;
use crate::fault::{branches, code_of, faulting_object, region_of};
use crate::invented::Facts;
use crate::scale::Grading;

/// The input that a fault needs, by who would have to supply it.
#[derive(Default)]
struct Suppliers {
    caller: bool,
    /// The names of the fields that the caller would have to set.
    fields: Vec<String>,
    /// For each call that did not run, the end of a sentence that says what it has to do.
    stubs: BTreeMap<SiteId, String>,
    /// What the C library has to do, as sentences.
    library: BTreeSet<String>,
    /// The objects of the globals that do not have their initial values.
    globals: BTreeSet<usize>,
}

pub(crate) fn grade(
    finding: &mut Finding,
    needs: &Needs<'_>,
    sources: &SourceMap<'_>,
    codebase: &Codebase,
    contracts: &[Contract],
) {
    let Needs { view, witness, .. } = *needs;
    let exported = codebase.exports(view.program, view.entry);
    let mut suppliers = Suppliers::of(needs);
    if let Some(call) = &view.call {
        grade_driven(finding, call);
    }
    if let Some(text) = guessed_extent(view, witness, contracts) {
        suppliers.caller = true;
        finding.assume(GuessedExtent, text);
    }
    if suppliers.caller && !exported {
        let entry = &finding.entry;
        let text = format!("a caller passes these arguments to `{entry}`, which is internal");
        finding.assume(InternalFunction, text);
    }
    // Few functions say which floats they are meant for, and the result is only a wrong number.
    if suppliers.caller && code_of(witness) == Some(Code::FloatOverflow) {
        let text = "a caller passes values that take the float out of range";
        finding.assume(Precondition, text.to_owned());
    }
    if !suppliers.fields.is_empty() {
        let fields = listed(&suppliers.fields);
        finding.assume(FieldValue, format!("a caller can set {fields} as shown"));
    }
    Facts::new(view, witness, &needs.conditions).grade(finding);
    let stub = |site: SiteId, does: &str| {
        Remark::from(format!("`{}`, which did not run", view.callee(site)))
            .at(sources.innermost(&[site]))
            .then(format!(", {does}"))
    };
    for (site, does) in suppliers.stubs {
        finding.assume(StubResult, stub(site, &does));
    }
    for text in suppliers.library {
        finding.assume(StubResult, text);
    }
    for &site in &needs.handlers {
        finding.assume(StubResult, stub(site, "returns"));
    }
    for global in suppliers.globals {
        let name = view.name(global);
        let text = format!("the global `{name}` can have the value shown");
        finding.assume(InventedGlobal, text);
    }
    for (one, other) in aliases(view, witness) {
        let text = format!("a caller passes one object as `{one}` and `{other}`");
        finding.assume(SharedObject, text);
    }
    if let Some(name) = stray_pointer(view, witness) {
        let text =
            format!("`{name}` points to other memory of the program, which no test asks for");
        finding.assume(SharedObject, text);
    }
}

/// All that a driver builds with public items is what safe Rust can make.
fn grade_driven(finding: &mut Finding, call: &Call<'_>) {
    let name = &call.function.name;
    if !call.function.public {
        let text = format!("a caller passes these arguments to `{name}`, which is private");
        finding.assume(InternalFunction, text);
    }
    if call.function.is_unsafe {
        let text =
            format!("these arguments keep the contract of `{name}`, which is an `unsafe fn`");
        finding.assume(UnsafeContract, text);
    }
    for ty in &call.replay.private {
        let text =
            format!("the private fields of `{ty}`, which may hold an invariant, can be as shown");
        finding.assume(PrivateField, text);
    }
}

impl Suppliers {
    fn of(needs: &Needs<'_>) -> Self {
        let Needs { view, witness, .. } = *needs;
        let mut suppliers = Self::default();
        for ((object, _), leaf) in view.parts_in(&witness.formula, &needs.conditions) {
            suppliers.add(needs, object, leaf);
        }
        // A global that no condition mentions can still be needed, as a pointer that is not null is.
        for object in 0..view.objects.len() {
            let root = view.input.root(object);
            if root != object
                && view.input.objects[root].is_global()
                && !needs.initialised.contains(&root)
            {
                suppliers.globals.insert(root);
            }
        }
        suppliers
    }

    fn add(&mut self, needs: &Needs<'_>, object: usize, leaf: &Leaf) {
        let Needs { view, witness, .. } = *needs;
        let root = view.input.root(object);
        let origin = &view.input.objects[root].origin;
        match *origin {
            Origin::Output { site, argument, .. } if origin.is_errno() => {
                let number = view.input.objects[root].byte(0);
                let callee = view.callee(site);
                if number == 0 {
                    return;
                }
                self.library.insert(if argument == ERRNO_AT_ENTRY {
                    format!("`errno` is {number} at the entry")
                } else if witness.stubs.contains(&site) {
                    format!("`{callee}` sets `errno` to {number}")
                } else {
                    format!("`{callee}` fails")
                });
            }
            // Which types and values go with the other arguments is the function's own rule.
            Origin::Output { .. } if origin.is_variadic() => {
                (self.library).insert("a caller can pass these values for `...`".into());
            }
            // Input that an exact model supplies, such as what `read` delivers, is anybody's to choose.
            Origin::Result { site, .. } | Origin::Output { site, .. } => {
                if witness.guesses.contains(&site) {
                    let callee = view.callee(site);
                    (self.library)
                        .insert(format!("`{callee}` can deliver what its inexact model did"));
                } else if witness.stubs.contains(&site) {
                    let binding = view.binding(object, leaf, 24);
                    let is_result = matches!(origin, Origin::Result { .. })
                        && leaf.path == view.objects[root].path;
                    self.stubs.entry(site).or_insert(if is_result {
                        format!("can return {}", binding.value)
                    } else {
                        format!("can make `{}` {}", binding.name, binding.value)
                    });
                }
            }
            Origin::Global { .. } if needs.initialised.contains(&root) => {}
            Origin::Global { .. } => _ = self.globals.insert(root),
            Origin::Parameter { .. } | Origin::Pointee { .. } => {
                self.caller = true;
                let ty = view.objects[object].ty.as_ref();
                let in_record = view.objects[object].is_record();
                let unbounded = view.input.objects[object].extent() == Some(Extent::Lazy);
                // A caller may pass a container of any length.
                if (in_record || unbounded) && ty.and_then(Container::of).is_none() {
                    let name = view.binding(object, leaf, 0).name;
                    self.fields.push(format!("`{name}`"));
                }
            }
        }
    }
}

/// The bounds that the fault breaks, if nobody declared them.
fn guessed_extent(view: &View<'_>, witness: &Witness, contracts: &[Contract]) -> Option<String> {
    let region = region_of(witness)?;
    let index = faulting_object(witness)?;
    let buffer = &view.input.objects[index];
    if region.field.is_some() || !region.freed.is_empty() {
        return None;
    }
    let name = view.handle(index);
    let is_stated = |contract: &Contract| matches!(contract, Contract::Buffer { pointer, .. } if *pointer == name);
    match buffer.extent()? {
        Extent::Fixed { .. } if contracts.iter().any(is_stated) => None,
        Extent::Counted {
            element, guessed, ..
        } if guessed => {
            let (holder, offset) = buffer.counted_by()?;
            let count = &view.leaf_at(holder, offset)?.path;
            let unit = if element == 1 { "bytes" } else { "elements" };
            Some(format!("`{name}` points to `{count}` {unit}"))
        }
        Extent::String { guessed: true } => Some(format!("`{name}` ends at its first zero byte")),
        Extent::Lazy | Extent::Fixed { .. } => {
            let is_bounds = code_of(witness) == Some(Code::OutOfBounds);
            // A lazy object of plain numbers has an end only as a matrix.
            let is_matrix =
                buffer.extent() == Some(Extent::Lazy) && !view.objects[index].is_record();
            let most = if is_matrix {
                "its rows and columns hold"
            } else {
                "its type holds"
            };
            is_bounds.then(|| format!("`{name}` points to no more than {most}"))
        }
        _ => None,
    }
}

/// Pairs of parameters that are one object although the code never compares them.
fn aliases(view: &View<'_>, witness: &Witness) -> Vec<(String, String)> {
    let branches = branches(witness);
    let mut pairs = Vec::new();
    for (object, leaf) in view.pointers() {
        if view.input.objects[object].is_parameter()
            && let Target::Shared(target, 0) = view.target(object, leaf.offset)
            && let Some(owner) = view.input.objects[target].pointer()
            && !branches.iter().any(|&index| {
                let parts = view.parts_in(&witness.formula, &[index]);
                parts.contains_key(&(object, leaf.offset)) && parts.contains_key(&owner)
            })
        {
            pairs.push((view.handle(target), leaf.path.to_string()));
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
        let root = &view.input.objects[view.input.root(object)];
        root.is_parameter() && !leaf.is_function_pointer() && !is_named(address)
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
