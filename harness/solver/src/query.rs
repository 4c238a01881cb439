//! One query on its way through the tiers.

use std::time::Instant;

use fastrand::Rng;

use crate::domain::Interval;
use crate::graph::{Expr, Graph};
use crate::path::Path;

/// How a tier ends a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Every fact holds in the path's trial.
    Sat,
    /// The path's relevant facts contradict each other.
    Unsat,
}

/// What the tiers work on. Its goals are among the path's facts.
pub(crate) struct Query<'a> {
    pub graph: &'a mut Graph,
    pub path: &'a mut Path,
    pub deadline: Instant,
    /// The same query always makes the same choices.
    pub rng: Rng,
    /// Whether inversion makes its choices at random.
    pub wild: bool,
    /// The nodes that inversion has yet to move, and where to.
    pub wants: &'a mut Vec<(Expr, Interval)>,
}

impl Query<'_> {
    /// The verdict, if the work so far amounts to one. The trial must be settled.
    pub fn verdict(&self) -> Option<Verdict> {
        if self.path.broken().is_empty() {
            Some(Verdict::Sat)
        } else {
            self.path.refuted.then_some(Verdict::Unsat)
        }
    }

    /// The value of a narrow node in the trial.
    #[inline]
    pub fn value(&self, e: Expr) -> u64 {
        self.path.value(e) as u64
    }

    /// Makes up to `most` of the broken facts relevant, newest terms first, and counts them.
    pub fn note_broken(&mut self, most: usize) -> usize {
        let mut broken = self.path.broken().to_vec();
        broken.sort_unstable_by(|a, b| b.cmp(a));
        let news = broken.into_iter().filter(|&e| self.path.mark_relevant(e));
        news.take(most).count()
    }
}
