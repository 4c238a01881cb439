//! A run that is waiting to be made, and the part of its path that is its own to explore.
//!
//! Every path belongs to exactly one job: a child explores only what lies past the step that it
//! was solved for. So no record of visited paths is needed.

use std::collections::VecDeque;

use ucsan_model::Finder;
use ucsan_runtime::abi::{EventKind, mix};

use crate::corpus::Side;
use crate::executor::{RawInput, RunLimits, Step};

#[derive(Clone)]
pub(super) struct Job {
    pub input: RawInput,
    /// The start of a search has none.
    pub anchor: Option<Anchor>,
    pub limits: RunLimits,
    pub role: Role,
    /// The job descends from another value of something that a run concretised. That run drops the
    /// concretisation where a branch needs it to, so this one need not.
    pub is_variant: bool,
    /// About how long its run will be.
    pub steps: u32,
    /// Whether an attempt at this run took a concrete branch that no other had.
    pub is_new: bool,
    pub visit: Visit,
    /// An ancestor dropped the concretisation of an index to reach a new branch, and diverged. What is
    /// read at the new index is solved for again, for this many more generations.
    pub retries: u8,
    /// The id in the pool of an input that an earlier search stored, and that is not flat.
    pub stored: Option<u64>,
    /// Who is credited with the sides of its run. The solver also runs inputs that it did not find.
    pub finder: Finder,
}

/// A run may be made again, to solve for steps that had to wait.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Visit {
    First,
    /// These are the indices of the steps that are done with, in order.
    Again(Vec<u32>),
    /// The run is made for one step that the solver could not answer quickly.
    Hard {
        index: u32,
        site: u64,
    },
    /// The run is made to try more values of what one step concretised.
    Values {
        index: u32,
        site: u64,
        untried: VecDeque<Untried>,
    },
    /// A sample has met a fault, and runs again with a whole trace for nothing but the witness.
    Witness,
    /// A mutant runs with no trace, and again with one if it takes a new side or meets a fault.
    Mutant,
}

/// A range of values, with both its ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Untried {
    pub low: u128,
    pub high: u128,
    /// The end that lies next to a value that has been tried.
    pub near: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing else will explore its paths, so it is a loss if it diverges.
    Exact,
    /// It changes something that earlier steps relied on, and may well diverge.
    Loose,
    /// Other jobs cover its paths in time. It is only followed up where it shows something new.
    Probe,
}

/// The step that an input was solved for.
///
/// Checks and concretisations come and go with the values on one path, so only decisions are counted.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    decisions: u32,
    hash: u64,
    site: u64,
    kind: EventKind,
    /// How many steps of this site and kind come between the last decision and this one.
    repeats: u32,
    taken: bool,
}

/// The decisions so far, while walking a path.
#[derive(Clone, Copy, Default)]
pub(super) struct Prefix {
    decisions: u32,
    hash: u64,
    /// The index of the step after the last decision.
    since: usize,
}

pub(super) fn decision_hash(hash: u64, step: &Step) -> u64 {
    mix(hash, step.event.site << 1 ^ u64::from(step.event.taken))
}

impl Prefix {
    pub fn pass(&mut self, index: usize, step: &Step) {
        if step.is_decision() {
            *self = Self {
                decisions: self.decisions + 1,
                hash: decision_hash(self.hash, step),
                since: index + 1,
            };
        }
    }

    /// For an input in which the next step, at `index`, comes out as `taken`.
    pub fn anchor(&self, steps: &[Step], index: usize, taken: bool) -> Anchor {
        let Step { kind, event, .. } = steps[index];
        let site = event.site;
        let is_same = |step: &&Step| step.event.site == site && step.kind == kind;
        Anchor {
            decisions: self.decisions,
            hash: self.hash,
            site,
            kind,
            repeats: steps[self.since..index].iter().filter(is_same).count() as u32,
            taken,
        }
    }
}

impl Anchor {
    pub fn side(&self) -> Side {
        Side {
            site: self.site,
            taken: self.taken,
        }
    }

    /// For a run that is to come to the last of these steps again.
    pub fn of_last(steps: &[Step]) -> Option<Self> {
        let (last, earlier) = steps.split_last()?;
        let mut prefix = Prefix::default();
        for (index, step) in earlier.iter().enumerate() {
            prefix.pass(index, step);
        }
        Some(prefix.anchor(steps, earlier.len(), last.taken()))
    }

    /// The index of the first step past it. None if the run went another way.
    pub fn find(&self, steps: &[Step]) -> Option<usize> {
        let mut prefix = Prefix::default();
        let mut repeats = 0;
        for (index, step) in steps.iter().enumerate() {
            if prefix.decisions == self.decisions {
                if prefix.hash != self.hash {
                    return None;
                }
                if (step.event.site, step.kind) == (self.site, self.kind) {
                    if repeats == self.repeats {
                        return (step.taken() == self.taken).then_some(index + 1);
                    }
                    repeats += 1;
                }
                if step.is_decision() {
                    return None;
                }
            }
            prefix.pass(index, step);
        }
        None
    }
}

impl Job {
    pub fn root(input: RawInput, limits: RunLimits) -> Self {
        Self {
            input,
            anchor: None,
            limits,
            role: Role::Exact,
            is_variant: false,
            steps: 0,
            is_new: false,
            visit: Visit::First,
            retries: 0,
            stored: None,
            finder: Finder::Concolic,
        }
    }

    /// Whether it descends from an input of the pool, and so is traced only in part.
    pub fn is_sample(&self) -> bool {
        self.limits.tracing.is_partial()
    }

    /// Whether the run's result has not been recorded yet.
    pub fn is_first_visit(&self) -> bool {
        matches!(self.visit, Visit::First | Visit::Witness)
    }

    /// The step that the job is for. The start of a search has none, and gives site 0.
    pub fn goal(&self) -> Side {
        let site = match (&self.visit, self.anchor) {
            (&Visit::Hard { site, .. } | &Visit::Values { site, .. }, _) => site,
            (_, Some(anchor)) => return anchor.side(),
            (_, None) => 0,
        };
        Side { site, taken: false }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        let done = match &self.visit {
            Visit::Again(done) => size_of_val(&done[..]),
            Visit::Values { untried, .. } => untried.len() * size_of::<Untried>(),
            _ => 0,
        };
        size_of::<Self>() + self.input.weight() + done
    }
}
