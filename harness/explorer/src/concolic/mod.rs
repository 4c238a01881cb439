//! The concolic engine: it runs an input, and solves for inputs that leave the path of that run.
//!
//! A `worker` takes `job`s from the `frontier` and runs them. For each run, `analyse` records the
//! result, `visit` selects the steps to solve for, and `expand` solves for them, which gives new jobs.
//!
//! The search that starts from zeros traces its runs whole, and can be complete. Beside it, `intake`
//! makes *samples* of the pool's inputs, which are traced only in part, and `specialist` selects
//! their steps. A Rust driver has no fast tier, so its `mutants` are run here too, with no trace.
//!
//! # What is solved for
//!
//! Each path belongs to one job, which explores only what lies past the step that it was solved for, so no
//! record of visited paths is needed. A seed that misses that step is reported as lost precision.
//!
//! `--search paths` solves every step at once, depth first. `--search coverage` solves at once for:
//!
//! - a check that might break, by as little as possible;
//! - a side of a branch, a trip count or a pair of decisions that no run has had;
//! - a shorter way to a branch, which leaves more of the input free for what follows;
//! - *loop extrapolation*: if a loop's last two trips differ only in constants and offsets, four times as
//!   many.
//!
//! All other steps wait for their run to be made again, with the branches taking turns. Long runs, variants
//! of a concretised value and queries that need more than 4 ms each get a fixed share of the time. Loop and
//! recursion limits grow eightfold whenever a run reaches them. Extrapolation gets an eighth of the time, or
//! a hundredth beside the fast tier.
//!
//! # Samples
//!
//! To sample an input, the solver traces a window of 256 bytes, and of each site the first 24 steps that come
//! out alike, then every power of two. Inputs that were first to take a side come first, the newest before
//! the older, and a long one comes back for each window. In a sample it solves for:
//!
//! | Goal | Tried in |
//! |---|---|
//! | a side that no run has taken, or a check that might break | 12 samples in a row, then ever fewer, and none after the 4,096th |
//! | a constant that a site tests for and no sample has matched, such as the next letter of a keyword | 2 samples |
//!
//! Samples get three quarters of the solver's time while any waits. They count as no path, and `complete`
//! rests on the search from zeros alone.

mod analyse;
#[cfg(test)]
mod damage;
mod engine;
mod expand;
mod extrapolate;
mod frontier;
mod intake;
mod job;
mod mutants;
mod novelty;
mod resume;
mod specialist;
mod steer;
mod visit;
mod worker;

pub(crate) use engine::Engine;
pub(crate) use worker::Worker;
