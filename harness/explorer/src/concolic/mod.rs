//! The concolic engine: it runs an input, and solves for inputs that leave the path of that run.
//!
//! A `worker` takes `job`s from the `frontier` and runs them. For each run, `analyse` records the
//! result, `visit` selects the steps to solve for, and `expand` solves for them, which gives new jobs.
//!
//! The search that starts from zeros traces its runs whole, and can be complete. Beside it, `intake`
//! makes *samples* of the pool's inputs, which are traced only in part, and `specialist` selects
//! their steps. A Rust driver has no fast tier, so its `mutants` are run here too, with no trace.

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
