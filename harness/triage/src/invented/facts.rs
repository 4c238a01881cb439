//! The conditions that a fault needs and the input that they read.

use std::collections::{BTreeMap, BTreeSet};

use ucsan_explorer::{Region, Witness};
use ucsan_model::{Body, Extent, SiteId};
use ucsan_seeds::view::{Parts, View};

use crate::fault::{faulting_object, region_of};

pub(crate) struct Facts<'a> {
    pub(super) view: &'a View<'a>,
    pub(super) witness: &'a Witness,
    /// The conditions that the fault needs, with what each reads.
    pub(super) needed: BTreeMap<usize, Parts<'a>>,
}

impl<'a> Facts<'a> {
    pub fn new(view: &'a View<'a>, witness: &'a Witness, needed: &[usize]) -> Self {
        let parts = |&index: &usize| (index, view.parts_in(&witness.formula, &[index]));
        Self {
            view,
            witness,
            needed: needed.iter().map(parts).collect(),
        }
    }

    /// The last condition, and those that share input with it, directly or through others.
    pub fn decisive(&self) -> Vec<usize> {
        let Some((&last, parts)) = self.needed.last_key_value() else {
            return Vec::new();
        };
        let objects = &self.view.input.objects;
        let mut reached: BTreeSet<_> = parts.keys().copied().collect();
        // What a buffer's pointer is compared with says how far the code takes it to reach.
        reached.extend(self.buffer().and_then(|at| objects[at].pointer()));
        let mut found = BTreeSet::from([last]);
        loop {
            let before = found.len();
            for (&index, parts) in self.needed.iter().rev() {
                if parts.keys().any(|part| reached.contains(part)) && found.insert(index) {
                    reached.extend(parts.keys().copied());
                }
            }
            if found.len() == before {
                return found.into_iter().collect();
            }
        }
    }

    /// Whether the contents of a buffer with a length lead past the bounds of one.
    pub(super) fn is_led_by_data(&self) -> bool {
        let decisive = self.decisive().into_iter();
        let mut read = decisive.flat_map(|index| self.needed[&index].keys());
        let is_counted = |buffer: usize| self.view.input.objects[buffer].counted_by().is_some();
        self.buffer().is_some_and(is_counted) && read.any(|&(object, _)| self.is_data(object))
    }

    pub(super) fn entry(&self) -> Option<&'a Body> {
        let program = self.view.program;
        program.body(program.owner(*self.witness.stack.last()?)?)
    }

    pub(super) fn region(&self) -> Option<&'a Region> {
        region_of(self.witness)
    }

    /// The buffer or string in which the fault lies.
    pub(super) fn buffer(&self) -> Option<usize> {
        faulting_object(self.witness).filter(|&object| self.is_data(object))
    }

    /// Whether an object is a buffer of plain values, or a string.
    pub(super) fn is_data(&self, object: usize) -> bool {
        let extent = self.view.input.objects[object].extent();
        matches!(extent, Some(Extent::Counted { .. } | Extent::String { .. }))
            && !self.view.objects[object].is_record()
    }

    /// Whether a condition is a branch in a function that is still running.
    pub(super) fn is_on_stack(&self, index: usize) -> bool {
        let owner = |&site: &SiteId| self.view.program.owner(site);
        let test = self.witness.conditions[index];
        let mut stack = self.witness.stack.iter();
        test.taken.is_some() && stack.any(|site| owner(site) == owner(&test.site))
    }
}
