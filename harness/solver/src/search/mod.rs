//! Local search: mend one broken fact at a time, by inverting its operators down to an input.

mod aim;
mod float;
mod invert;
mod polish;

use std::time::Instant;

use ucsan_runtime::abi::Op;

use crate::domain::Interval;
use crate::graph::Expr;
use crate::query::{Query, Verdict};

/// The evaluations that a search may spend, on average, on each step that it is allowed.
const WORK_PER_STEP: u64 = 2000;
/// The steps after which a random search starts again from the current values.
const RESTART_STEPS: u32 = 12;

impl Query<'_> {
    /// If every goal is about an input word, tries the nearest values that the sets allow.
    pub fn take_nearest_members(&mut self) -> Option<Verdict> {
        let is_input = |&e: &Expr| self.graph.node(e).op == Op::Input;
        if !self.path.goals().iter().all(is_input) {
            return None;
        }
        for index in 0..self.path.goals().len() {
            let input = self.path.goals()[index];
            let set = self.path.allowed(input)?;
            let value = self.value(input);
            let run = set.nearest_run(value, Interval::full(set.max))?;
            let nearest = run.nearest(value).into();
            self.path.set_word(self.graph, input, nearest);
        }
        self.path.settle(self.graph);
        self.verdict()
    }

    /// Carries on from the trial as it stands. Only steps that revisit bytes are counted.
    pub fn descend(&mut self, mut steps: u32) -> Option<Verdict> {
        let limit = self.path.work + WORK_PER_STEP * u64::from(steps);
        while self.verdict().is_none() && steps > 0 && self.path.work < limit {
            let broken = self.path.broken();
            let touched = self.path.tried().len();
            let term = if self.wild {
                broken[self.rng.usize(..broken.len())]
            } else {
                broken[broken.len() - 1]
            };
            self.path.mark_relevant(term);
            let max = self.graph.max(term);
            self.steer(term, Interval::full(max));
            steps -= u32::from(self.path.tried().len() == touched);
        }
        self.verdict()
    }

    /// Searches with random choices, from the current values, `restarts` times.
    pub fn wander(&mut self, restarts: u32) -> Option<Verdict> {
        self.wild = true;
        let limit = self.path.work + WORK_PER_STEP * u64::from(restarts);
        let mut verdict = None;
        for _ in 0..restarts {
            self.path.undo();
            verdict = self.descend(RESTART_STEPS);
            if verdict.is_some() || self.path.work > limit || Instant::now() > self.deadline {
                break;
            }
        }
        self.wild = false;
        verdict
    }

    /// Changes inputs so that `root` is likely to be in `want`, and to satisfy its own fact.
    pub fn steer(&mut self, root: Expr, want: Interval) {
        self.path.begin_walk();
        self.want(root, want);
        while let Some((e, want)) = self.wants.pop() {
            if self.graph.is_constant(e) {
                continue;
            }
            let want = self.feasible(e, want).unwrap_or(want);
            if !want.contains(self.value(e)) && self.path.visit(e) {
                let want = self.jitter(e, want);
                self.invert(e, want);
            }
        }
        self.path.settle(self.graph);
    }
}
