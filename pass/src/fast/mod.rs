//! What the fast tier needs of a unit: entries to call, and feedback on what a run did.

pub mod comparisons;
pub mod constants;
pub mod counters;
pub mod entries;
