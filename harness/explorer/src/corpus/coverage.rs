//! The sides of branches that runs have taken, and the inputs that took them first.

use rustc_hash::FxHashMap;
use ucsan_model::{Program, SiteId};
use ucsan_runtime::abi::Event;

use crate::executor::{RawInput, is_own_branch};
use crate::outcome::Coverage;

/// One of the two ways that a branch can go.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Side {
    pub site: u64,
    pub taken: bool,
}

impl Side {
    pub fn of(event: &Event) -> Self {
        Self {
            site: event.site,
            taken: event.taken != 0,
        }
    }
}

#[derive(Default)]
pub(crate) struct Covered {
    /// Each of these took a side that no earlier input had.
    inputs: Vec<RawInput>,
    /// For each side, the index of the first input that took it.
    sides: FxHashMap<Side, usize>,
}

impl Covered {
    /// Takes in the sides that a run took. It returns those that are new, and then keeps the input.
    pub fn add(&mut self, input: &RawInput, sides: impl Iterator<Item = Side>) -> Vec<Side> {
        let mut new = Vec::new();
        for side in sides {
            self.sides.entry(side).or_insert_with(|| {
                new.push(side);
                self.inputs.len()
            });
        }
        if !new.is_empty() {
            self.inputs.push(input.clone());
        }
        new
    }

    /// The first input that took a side, if any has.
    pub fn input(&self, side: Side) -> Option<&RawInput> {
        Some(&self.inputs[*self.sides.get(&side)?])
    }

    /// The number of sides, with those in models and libraries.
    pub fn count(&self) -> u64 {
        self.sides.len() as u64
    }

    /// Marks the sides of the user's own branches in a report's coverage.
    pub fn mark(&self, program: &Program, coverage: &mut Coverage) {
        for side in self.sides.keys() {
            let site = SiteId(side.site);
            if is_own_branch(program, site) {
                coverage.sites.entry(site).or_default()[usize::from(side.taken)] = true;
            } else if program.symbol(program.callee(site)) == ucsan_model::driver::REACHED {
                coverage.unsafe_sites.insert(site);
            }
        }
    }
}
