//! What the engines of one search have found. It outlasts a restart of any of them.

mod coverage;
mod folder;
mod pool;
mod structured;
mod timeline;
mod witnesses;

pub(crate) use coverage::{Covered, Side};
pub use folder::{CorpusError, CorpusFolder};
pub(crate) use pool::{Cursor, Excess, Kept, Pool, Suspicion};
pub(crate) use structured::Structured;
pub(crate) use timeline::Timeline;
pub(crate) use witnesses::Witnesses;

#[derive(Default)]
pub(crate) struct Corpus {
    pub covered: Covered,
    pub timeline: Timeline,
    pub pool: Pool,
    pub witnesses: Witnesses,
}
