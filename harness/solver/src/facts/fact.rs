//! The form that every condition is brought to.

use crate::domain::Set;
use crate::graph::Expr;

/// Says that the value of a narrow `term` is in `set`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub term: Expr,
    pub set: Set,
}

impl Fact {
    pub(super) fn truth(term: Expr, truth: bool) -> Self {
        let set = Set::truth(truth);
        Self { term, set }
    }

    /// The fact itself if it `holds`, and otherwise its negation.
    pub(super) fn with_truth(self, holds: bool) -> Self {
        if holds { self } else { self.negated() }
    }

    pub(super) fn negated(self) -> Self {
        let set = self.set.complement();
        Self { set, ..self }
    }
}
