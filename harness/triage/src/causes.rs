//! Which conditions of a path a fault needs: each is flipped, and the entry is run again.

use std::collections::BTreeSet;

use itertools::Itertools;
use ucsan_explorer::Witness;
use ucsan_model::{Program, SiteId, SiteKind};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::{Form, Target, View};
use ucsan_solver::{Answer, Concretisations, Formula};

use crate::fault::code_of;
use crate::rerun::{self, Rerun};

/// Conditions further from the fault than this many are taken to be needed.
const FLIP_LIMIT: usize = 48;

/// One fault, and what it needs in order to occur.
pub(crate) struct Needs<'a> {
    /// This decodes the witness's input.
    pub view: &'a View<'a>,
    pub witness: &'a Witness,
    /// Indices of the conditions that were not shown to be beside the point, in order.
    pub conditions: Vec<usize>,
    /// Stubs that the code calls in place of preventing the fault, as it would call `fatal`.
    pub handlers: BTreeSet<SiteId>,
    /// The objects of the globals that have the values of their initialisers.
    pub initialised: BTreeSet<usize>,
}

enum Flipped {
    /// The earlier conditions imply this one.
    Impossible,
    Ran(Box<Witness>),
    Unknown,
}

impl<'a> Needs<'a> {
    pub fn find(view: &'a View<'a>, witness: &'a Witness, rerun: &mut Rerun<'_>) -> Self {
        let mut conditions = Vec::new();
        let mut handlers = BTreeSet::new();
        let check = broken_check(view.program, witness);
        for (done, index) in (0..witness.conditions.len()).rev().enumerate() {
            let is_its_point = chooses_callee(view.program, witness, index)
                || done == 0 && code_of(witness) == Some(Code::Abort);
            let needed = if Some(index) == check || done >= FLIP_LIMIT {
                true
            } else if !is_its_point && only_wants_an_object(view, &witness.formula, index) {
                false
            } else {
                match flip(witness, index, rerun) {
                    Flipped::Impossible => false,
                    Flipped::Ran(other) if rerun::is_same_fault(witness, &other) => false,
                    Flipped::Ran(other) => {
                        handlers.extend(handlers_of(view.program, witness, index, &other));
                        true
                    }
                    Flipped::Unknown => true,
                }
            };
            if needed {
                conditions.push(index);
            }
        }
        conditions.reverse();
        let is_initial = |&index: &usize| view.input.objects[index].is_initialiser(view.program);
        Self {
            view,
            witness,
            conditions,
            handlers,
            initialised: (0..view.objects.len()).filter(is_initial).collect(),
        }
    }
}

/// The index of the condition that says that the check at the fault fails.
pub(crate) fn broken_check(program: &Program, witness: &Witness) -> Option<usize> {
    let last = witness.conditions.last()?;
    let at_fault = witness.stack.first() == Some(&last.site) || program.in_model(last.site);
    (at_fault && last.taken.is_none()).then(|| witness.conditions.len() - 1)
}

/// Whether a condition says where a call through a pointer goes.
pub(crate) fn chooses_callee(program: &Program, witness: &Witness, index: usize) -> bool {
    let site = program.site(witness.conditions[index].site);
    site.is_some_and(|site| site.kind == SiteKind::Call { callee: None })
}

/// Whether a condition is about nothing but an ordinary pointer that was passed or returned.
fn only_wants_an_object(view: &View<'_>, formula: &Formula, index: usize) -> bool {
    let parts = view.parts_in(formula, &[index]);
    let Ok((&(object, offset), leaf)) = parts.iter().exactly_one() else {
        return false;
    };
    let holder = &view.input.objects[object];
    let target = view.target(object, offset);
    (holder.is_parameter() || holder.is_result())
        && leaf.form == Form::Pointer
        && matches!(target, Target::Own(_) | Target::Unused(4096..))
}

/// Runs an input that differs at this condition, and if it can at no other.
fn flip(witness: &Witness, index: usize, rerun: &mut Rerun<'_>) -> Flipped {
    let Some((solver, conditions)) = rerun.conditions(witness) else {
        return Flipped::Unknown;
    };
    for &earlier in &conditions[..index] {
        solver.assume(earlier);
    }
    let opposite = solver.not(conditions[index]);
    let changes = match solver.solve(&[opposite], Concretisations::Keep) {
        Answer::Sat(changes) => changes,
        Answer::Unsat => return Flipped::Impossible,
        Answer::Unknown => return Flipped::Unknown,
    };
    for &later in &conditions[index + 1..] {
        solver.assume(later);
    }
    let changes = match solver.solve(&[opposite], Concretisations::Keep) {
        Answer::Sat(gentler) => gentler,
        _ => changes,
    };
    let other = rerun.run(&rerun::changed(&witness.input, &changes));
    other.map_or(Flipped::Unknown, |other| Flipped::Ran(Box::new(other)))
}

/// The stubs that a branch calls just before it falls through to the fault.
fn handlers_of(program: &Program, witness: &Witness, index: usize, other: &Witness) -> Vec<SiteId> {
    let branch = witness.conditions[index];
    // No condition shows that a run passed a dereference or a division that was safe.
    let code = code_of(witness);
    let rejoins = matches!(code, Some(Code::NullDereference | Code::DivisionByZero))
        || witness.conditions.last().is_some_and(|check| {
            check.taken.is_none() && other.conditions.iter().any(|c| c.site == check.site)
        });
    let location = |site| program.locations(site).next();
    let follows = |stub: &SiteId| {
        let places = location(branch.site).zip(location(*stub));
        !other.stubs.contains(stub)
            && places.is_some_and(|(test, call)| {
                test.function == call.function && (test.line..=test.line + 3).contains(&call.line)
            })
    };
    if !rejoins || branch.taken.is_none() {
        return Vec::new();
    }
    witness.stubs.iter().copied().filter(follows).collect()
}
