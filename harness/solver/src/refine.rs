//! Gives a complete solver the facts that bear on a query, as they turn out to.
//!
//! It starts from the few that cheaper tiers looked at. Each model is evaluated, and the facts that
//! it breaks are added, so a long path usually costs no more than a short one.

use std::time::Instant;

use crate::graph::{ByteId, Expr, Graph};
use crate::path::Path;
use crate::query::{Query, Verdict};

/// What a [`Backend`] finds out about the facts that it has been given.
pub(crate) enum Reply {
    Model(Vec<(ByteId, u8)>),
    /// The terms of some facts that contradict each other.
    Core(Vec<Expr>),
}

/// A solver that takes facts one at a time. Either method gives `None` to give up.
pub(crate) trait Backend {
    fn add(&mut self, graph: &Graph, path: &Path, term: Expr) -> Option<()>;
    fn check(&mut self) -> Option<Reply>;
    /// How many facts have been added.
    fn facts(&self) -> usize;
}

impl Query<'_> {
    /// Tries a model in place of the trial so far, and says whether every fact holds.
    pub fn try_model(&mut self, model: &[(ByteId, u8)]) -> bool {
        self.path.undo();
        for &(id, value) in model {
            self.path.set_byte(self.graph, id, value);
        }
        self.path.settle(self.graph)
    }

    pub fn refine(&mut self, backend: &mut dyn Backend) -> Option<Verdict> {
        let mut batch = 4;
        while Instant::now() < self.deadline {
            self.path.undo();
            for &term in &self.path.relevant()[backend.facts()..] {
                backend.add(self.graph, self.path, term)?;
            }

            match backend.check()? {
                Reply::Model(model) if self.try_model(&model) => return Some(Verdict::Sat),
                Reply::Model(_) if self.note_broken(batch) == 0 => break,
                Reply::Model(_) => batch += batch / 2,
                Reply::Core(terms) => {
                    self.path.narrow_relevant(&terms);
                    return Some(Verdict::Unsat);
                }
            }
        }
        None
    }
}
