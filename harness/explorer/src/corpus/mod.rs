//! What the engines of one search have found. It outlasts a restart of any of them.

mod coverage;
mod witnesses;

pub(crate) use coverage::{Covered, Side};
pub(crate) use witnesses::Witnesses;

#[derive(Default)]
pub(crate) struct Corpus {
    pub covered: Covered,
    pub witnesses: Witnesses,
}
