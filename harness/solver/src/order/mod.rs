//! Orders, differences and other linear relations between numbers.

mod eliminate;
mod form;
mod linear;

use crate::domain::Interval;
use crate::query::{Query, Verdict};
use eliminate::Outcome;
use linear::Translation;

/// The most facts in one system.
const FACTS: usize = 64;
/// How often the system is solved again with the facts that its last solution broke.
const ROUNDS: u32 = 6;
/// The steps of local search that may finish what a solution began.
const STEPS: u32 = 4;

impl Query<'_> {
    /// Refutes the linear part of the relevant facts, or steers the inputs to a solution of it.
    pub fn solve_linear(&mut self) -> Option<Verdict> {
        self.note_broken(4);
        for _ in 0..ROUNDS {
            self.path.undo();
            let mut translation = Translation::new(self.graph, self.path);
            translation.add_relevant(FACTS);
            let values = match translation.system.solve() {
                Outcome::Infeasible => return Some(Verdict::Unsat),
                Outcome::Unknown => break,
                Outcome::Values(values) => values,
            };
            let unknowns = translation.unknowns;
            let known = self.path.relevant().len();
            for (e, variable) in unknowns {
                let value = Interval::point(values[variable] as u64, self.graph.max(e));
                if value.start != self.value(e) {
                    self.steer(e, value);
                }
            }
            self.note_broken(4);
            if let verdict @ Some(_) = self.descend(STEPS) {
                return verdict;
            }
            if known == self.path.relevant().len() || known >= FACTS {
                break;
            }
        }
        self.verdict()
    }
}
