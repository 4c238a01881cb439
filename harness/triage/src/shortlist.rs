//! Which of an entry's bugs a scan examines, since it has no time for all.

use std::collections::HashSet;
use std::time::Duration;

use ucsan_explorer::{Task, Witness};
use ucsan_model::Finding;

use crate::scale::Grading;

/// How many bugs of one entry are minimised by reruns.
const MINIMISED: usize = 6;
/// How many bugs that can only be graded low are kept for one entry. The deeper ones that are
/// dropped are mostly those that the functions which hold them show too.
const LOW_LIMIT: usize = 6;

/// Bugs that are examined together.
pub struct Batch<'a> {
    pub bugs: Vec<&'a Witness>,
    /// The longest time to spend rerunning one of them, to minimise it and to find its causes.
    pub effort: Duration,
    /// Build each finding's reproducer, and run it under a stock sanitizer. That takes a compilation.
    pub confirm: bool,
}

/// A run that ended in a bug, with the best that its finding could be.
pub struct Candidate<'a> {
    pub witness: &'a Witness,
    pub at_best: Finding,
}

pub struct Shortlist<'a> {
    /// The credible ones first, and among those the shallowest.
    pub chosen: Vec<Candidate<'a>>,
    /// How many of the lowest grade are left out.
    pub dropped: usize,
}

impl<'a> Shortlist<'a> {
    /// Of a search that has aims, only credible bugs at those are of interest.
    pub fn new(task: &Task, mut candidates: Vec<Candidate<'a>>) -> Self {
        candidates.sort_by_key(|candidate| candidate.witness.stack.len());
        let (mut chosen, mut low): (Vec<_>, Vec<_>) =
            (candidates.into_iter()).partition(|candidate| candidate.at_best.is_credible());
        if !task.aims.is_empty() {
            let is_aim = |site| task.aims.contains(site);
            chosen.retain(|candidate| candidate.witness.stack.first().is_some_and(is_aim));
            low.clear();
        }
        let mut ids: HashSet<_> = chosen.iter().map(|one| one.at_best.id.clone()).collect();
        low.retain(|candidate| ids.insert(candidate.at_best.id.clone()));
        let dropped = low.len().saturating_sub(LOW_LIMIT);
        chosen.extend(low.into_iter().take(LOW_LIMIT));
        Self { chosen, dropped }
    }

    /// Only the first few credible ones get `effort`.
    pub fn batches(&self, effort: Duration) -> [Batch<'a>; 2] {
        let first = self.chosen.iter().take(MINIMISED);
        let credible = first.take_while(|one| one.at_best.is_credible()).count();
        let (promising, rest) = self.chosen.split_at(credible);
        let batch = |candidates: &[Candidate<'a>], effort| Batch {
            bugs: candidates.iter().map(|one| one.witness).collect(),
            effort,
            confirm: false,
        };
        [batch(rest, Duration::ZERO), batch(promising, effort)]
    }
}
