//! The parts of a fault's input that a report shows, and the branches that lead to it.

use std::collections::BTreeSet;

use ucsan_model::{Binding, Cause, Origin, SourceMap};
use ucsan_seeds::view::{Form, Target};

use super::condition::condition;
use crate::causes::Needs;
use crate::fault::faulting_object;

const CAUSE_LIMIT: usize = 4;
const BINDING_LIMIT: usize = 64;
/// The characters for a run of bytes.
const ROOM: usize = 72;

/// The last few branches that the fault needs, each once.
pub(super) fn causes(needs: &Needs<'_>, sources: &SourceMap<'_>) -> Vec<Cause> {
    let Needs { view, witness, .. } = *needs;
    let mut sites = BTreeSet::new();
    let cause = |&index: &usize| {
        let test = witness.conditions[index];
        let is_new_branch = test.taken.is_some() && sites.insert(test.site);
        if !is_new_branch || view.program.in_rust_library(test.site) {
            return None;
        }
        Some(Cause {
            place: sources.innermost(&[test.site])?,
            condition: condition(view, &witness.formula, index),
        })
    };
    let latest_first = needs.conditions.iter().rev().filter_map(cause);
    let mut causes: Vec<_> = latest_first.take(CAUSE_LIMIT).collect();
    causes.reverse();
    causes.dedup_by(|a, b| a.place.line == b.place.line && a.condition == b.condition);
    causes
}

/// What the fault needs, and whatever else is not zero. An object follows the pointer to it.
pub(super) fn bindings(needs: &Needs<'_>) -> Vec<Binding> {
    let Needs { view, witness, .. } = *needs;
    let needed = view.parts_in(&witness.formula, &needs.conditions);
    let objects = &view.input.objects;
    let faulted = |index| faulting_object(witness) == Some(index);
    let mut order: Vec<usize> = (0..objects.len()).collect();
    order.sort_by_cached_key(|&index| match objects[view.input.root(index)].origin {
        Origin::Parameter { index } => (index as usize, 0),
        _ => (usize::MAX, view.input.root(index)),
    });
    let mut shown = Vec::new();
    for index in order {
        let object = &objects[index];
        let root = &objects[view.input.root(index)].origin;
        if needs.initialised.contains(&view.input.root(index)) {
            continue;
        }
        for leaf in &view.objects[index].leaves {
            let is_needed = needed.contains_key(&(index, leaf.offset));
            let is_zero = match leaf.bits {
                Some(_) => view.number(index, leaf) == 0,
                None => (object.clip(leaf.range())).all(|at| object.byte(at) == 0),
            };
            let matters = match (leaf.form, view.target(index, leaf.offset)) {
                // What it points to speaks for it, if there is anything to say.
                (Form::Pointer, Target::Own(child)) => {
                    let leaves = &view.objects[child].leaves;
                    let is_bytes = leaves.iter().any(|leaf| leaf.form == Form::Bytes);
                    let is_buffer = view.input.size(child).is_some();
                    let is_silent = !needed.keys().any(|&(object, _)| object == child);
                    faulted(child) && is_buffer && !is_bytes || is_needed && is_silent && !is_bytes
                }
                (Form::Pointer, Target::Unused(_)) => is_needed,
                _ if root.is_errno() => !is_zero,
                (Form::Bytes, _) => is_needed || !is_zero || faulted(index),
                _ => is_needed || !is_zero,
            };
            if matters && shown.len() < BINDING_LIMIT {
                let mut binding = view.binding(index, leaf, ROOM);
                // That of `read`, for one, draws how much is left to read and not the result.
                if let Origin::Result { site, .. } = object.origin
                    && !witness.stubs.contains(&site)
                {
                    binding.value += " (drawn by its model)";
                }
                shown.push(binding);
            }
        }
    }
    shown
}
